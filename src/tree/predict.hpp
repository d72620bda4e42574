// Leads rows through a tree. Each rank has the whole tree and a share of the rows.
#pragma once

#include "src/core/array.hpp"
#include "src/core/context.hpp"
#include "src/tree/tree.hpp"

namespace rankwise::tree {

class Predictor {
 public:
  /// `rows` has the model's columns. Refuses a tree that does not fit the device.
  Predictor(const JobContext& context, const TrainedTree& model, Array& rows);

  static double core_seconds(int64_t rows) { return 2e-7 * static_cast<double>(rows); }
  std::string describe_plan() const;

  /// Calls `take(rows, nodes)` in order for this rank's rows, with the node at which each ends.
  void run(const std::function<void(Range, const std::vector<int64_t>&)>& take) const;

 private:
  JobContext context_;
  const TrainedTree& model_;
  Array& rows_;
  int64_t tree_bytes_;
  int64_t row_bytes_;
  int64_t rows_at_once_ = 0;
};

}  // namespace rankwise::tree
