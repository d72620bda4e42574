// Classes or numbers predicted from neighbours, and how they compare with the truth.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "src/cli/knn_input.hpp"
#include "src/cli/true_classes.hpp"
#include "src/knn/votes.hpp"

namespace rankwise::cli {

/// Lists of k in host memory, for some queries.
struct NeighbourLists {
  Range queries;
  int64_t k;
  std::vector<int64_t> rows;
  std::vector<double> distances;
};

class Predictions {
 public:
  /// Refuses missing labels, and true labels of which none is a class.
  Predictions(const JobContext& context, const KnnInput& input, bool classifies, knn::Weighting weighting);

  /// Null in a regression.
  const io::Classes* classes() const { return classes_ ? &*classes_ : nullptr; }

  /// Takes a rank's lists in order. Returns the probabilities [query][class], if they are wanted.
  std::vector<double> add(const NeighbourLists& lists, bool wants_probabilities);

  /// Collective. Sends the root what `add` has predicted since the last call.
  void gather();

  /// Of all queries, on the root. Their empty rows have a missing value.
  Column column(const Axis& queries) const;

  /// On the root, adds the score if there is a truth, and tells the user.
  void score(Json& result) const;

 private:
  JobContext context_;
  knn::Weighting weighting_;
  int64_t first_row_;
  std::optional<io::Classes> classes_;
  std::vector<double> targets_;
  std::optional<TrueClasses> true_classes_;
  std::vector<double> true_numbers_;  ///< NaN for a query that has none.
  /// These hold the index of a class, or a number.
  std::vector<double> fresh_;
  std::vector<double> predicted_;
};

}  // namespace rankwise::cli
