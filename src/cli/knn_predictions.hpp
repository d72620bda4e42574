// The labels or targets that knn predicts from, and how its predictions compare with the truth.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "rankwise/options.hpp"
#include "src/cli/knn_input.hpp"
#include "src/cli/true_classes.hpp"
#include "src/cli/true_numbers.hpp"
#include "src/io/arrays/array_source.hpp"

namespace rankwise::cli {

/// It has at most one of the two. A copy counts on its own.
struct Score {
  std::optional<TrueClasses> classes;
  std::optional<TrueNumbers> numbers;

  /// Takes this rank's predictions for some queries, in order.
  void add(Range queries, const void* values);
  /// Collective. After it come later queries than any rank has added.
  void end_round();

  /// Collective. The accuracy or the error, if any query has a true answer.
  std::optional<double> figure() const;
  /// Collective. Adds the score if there is a truth, and tells the user.
  void report(Json& result) const;
};

class Predictions {
 public:
  /// Collective. Refuses missing labels, and true labels of which none is a class.
  Predictions(const Invocation& invocation, const KnnInput& input, bool classifies);

  /// They then refer to this.
  void add_to(IndexOptions& options) const;

  /// Null in a regression.
  const io::Classes* classes() const { return classes_ ? &*classes_ : nullptr; }

  Score score;

 private:
  std::optional<io::Classes> classes_;
  std::vector<double> targets_;
  std::unique_ptr<rankwise::Source> source_;  ///< Of the one or the other.
};

}  // namespace rankwise::cli
