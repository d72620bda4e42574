// Leads rows through a tree. Each rank has the whole tree and a share of the rows.
#pragma once

#include "rankwise/tree.hpp"
#include "src/core/base/array.hpp"
#include "src/core/base/context.hpp"

namespace rankwise::tree {

class Predictor {
 public:
  /// `rows` has the model's columns. Refuses a tree that does not fit the device.
  Predictor(const JobContext& context, const Tree& model, Array& rows);

  static double core_seconds(int64_t rows) { return 2e-7 * static_cast<double>(rows); }
  std::string describe_plan() const;

  /// Calls `take(rows, nodes)` in order for this rank's rows, with the node at which each ends.
  void run(const std::function<void(Range, std::vector<int64_t>)>& take) const;

 private:
  JobContext context_;
  const Tree& model_;
  Array& rows_;
  int64_t tree_bytes_;
  int64_t row_bytes_;
  int64_t rows_at_once_ = 0;
};

}  // namespace rankwise::tree
