// The labels or targets that knn predicts from, and how its predictions compare with the truth.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "rankwise/options.hpp"
#include "src/cli/knn_input.hpp"
#include "src/cli/true_classes.hpp"
#include "src/io/arrays/array_source.hpp"

namespace rankwise::cli {

class Predictions {
 public:
  /// Refuses missing labels, and true labels of which none is a class.
  Predictions(const Invocation& invocation, const KnnInput& input, bool classifies);

  /// They refer to this.
  IndexOptions index_options(DistanceMetric metric) const;

  /// Null in a regression.
  const io::Classes* classes() const { return classes_ ? &*classes_ : nullptr; }

  /// Takes a rank's predictions in order.
  void add(const void* values, int64_t count);
  /// Collective. Sends the root what `add` has taken since the last call.
  void gather();

  /// Of all queries, on the root. Their empty rows have a missing value.
  Column column(const Axis& queries) const;

  /// On the root, adds the score if there is a truth, and tells the user.
  void score(Json& result) const;

 private:
  World& world_;
  const Logger& logger_;
  std::optional<io::Classes> classes_;
  std::vector<double> targets_;
  std::unique_ptr<rankwise::Source> source_;  ///< Of the one or the other.
  std::optional<TrueClasses> true_classes_;
  std::vector<double> true_numbers_;  ///< NaN for a query that has none.
  /// These hold the index of a class, or a number.
  std::vector<double> fresh_;
  std::vector<double> predicted_;
};

}  // namespace rankwise::cli
