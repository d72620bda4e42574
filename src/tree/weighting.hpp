// The weights of the training rows as whole numbers, whose sums are exact.
#pragma once

#include "src/tree/answers.hpp"
#include "src/tree/problem.hpp"

namespace rankwise::tree {

class Weighting {
 public:
  /// `given` is empty, or has one for each row. The rows of the fold that is `held_out` weigh nothing.
  Weighting(const JobContext& context, const Problem& problem, const RowAnswers& answers,
            std::vector<double> given, bool balances_classes, std::optional<int64_t> held_out);

  const RowWeights& rows() const { return rows_; }
  Growth growth(const Problem& problem, const Samples& samples) const;

 private:
  /// Returns the most that a tree's samples can weigh together.
  uint64_t make_whole(Device& device, const std::vector<double>& weights, bool has_bootstrap);

  Buffer<uint64_t> of_rows_;
  Buffer<uint32_t> weighty_;
  Buffer<int64_t> logs_;
  RowWeights rows_;
  uint64_t total_;
  bool is_wide_ = false;
};

}  // namespace rankwise::tree
