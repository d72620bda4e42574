// The labels or targets that knn predicts from, and how its predictions compare with the truth.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "rankwise/options.hpp"
#include "src/cli/knn_input.hpp"
#include "src/cli/true_classes.hpp"
#include "src/cli/true_numbers.hpp"
#include "src/io/arrays/array_source.hpp"

namespace rankwise::cli {

class Predictions {
 public:
  /// Collective. Refuses missing labels, and true labels of which none is a class.
  Predictions(const Invocation& invocation, const KnnInput& input, bool classifies);

  /// They refer to this.
  IndexOptions index_options(DistanceMetric metric) const;

  /// Null in a regression.
  const io::Classes* classes() const { return classes_ ? &*classes_ : nullptr; }

  /// Takes this rank's predictions for some queries, in order.
  void add(Range queries, const void* values);
  /// Collective. After it come later queries than any rank has added.
  void end_round();

  /// Collective. Adds the score if there is a truth, and tells the user.
  void score(Json& result) const;

 private:
  std::optional<io::Classes> classes_;
  std::vector<double> targets_;
  std::unique_ptr<rankwise::Source> source_;  ///< Of the one or the other.
  std::optional<TrueClasses> true_classes_;
  std::optional<TrueNumbers> true_numbers_;
};

}  // namespace rankwise::cli
