// Scores trees on training rows that they have not seen. Each rank takes a share of those.
#pragma once

#include "src/tree/answers.hpp"
#include "src/tree/predict.hpp"

namespace rankwise::tree {

/// Mistakes, or squared errors in fixed point, so that their order does not matter.
struct Loss {
  int128 sum = 0;
  int64_t rows = 0;

  Loss operator+(const Loss& other) const { return {sum + other.sum, rows + other.rows}; }
};

class Validation {
 public:
  /// `points` are the training rows, of which those with a weight of 0 do not count. All must outlive it.
  Validation(const JobContext& context, const TreeKind& kind, Array& points, const RowAnswers& answers,
             std::span<const double> weights);

  /// Collective, over all ranks' rows.
  Loss loss_of(const GrownTrees& trees, const Electorate& electorate) const;
  /// Collective. The same for a lone tree that is pruned by each of `alphas`, which ascend.
  std::vector<Loss> losses_by_alpha(const Tree& tree, const Electorate& electorate,
                                    const std::vector<double>& alphas) const;

  /// The accuracy, or the root mean square error. None without rows.
  std::optional<double> score(const Loss& loss) const;

 private:
  bool counts(int64_t row) const { return weights_.empty() || weights_[row] > 0; }
  /// A class by its number, or a target.
  std::vector<double> truths_of(Range rows) const;
  int128 loss_of(double guess, double truth) const;

  JobContext context_;
  const TreeKind& kind_;
  Array& points_;
  const RowAnswers& answers_;
  std::span<const double> weights_;
  double per_spread_;  ///< A power of two that makes any error less than 1.
};

}  // namespace rankwise::tree
