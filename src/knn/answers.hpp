// From the lists that a search has found to its result: neighbours, distances, and what they predict.
#pragma once

#include "rankwise/options.hpp"
#include "src/core/library/labels.hpp"
#include "src/core/library/result_writer.hpp"
#include "src/knn/neighbours.hpp"

namespace rankwise::knn {

/// Of all points, in host memory. At most one of the two has any.
struct Known {
  EncodedLabels labels;
  std::vector<double> targets;

  /// Collective. Refuses labels and targets that are missing.
  static Known read(Session& session, const IndexOptions& options, const InputArray& points);

  bool predicts() const { return !labels.of_rows.empty() || !targets.empty(); }
};

class AnswerWriter {
 public:
  /// Collective. A rank's tensors have its `own_queries`.
  AnswerWriter(const JobContext& context, const Problem& problem, const Known& known,
               const SearchOptions& options, ResultWriter& results, Range own_queries);

  /// So many of a rank go in one round. A sink that needs order has the ranks take turns with more.
  int64_t queries_per_round() const;

  /// Collective.
  void write(const Found& found);

 private:
  void write_piece(const Found& found, Range queries);
  void predict(Range queries, std::span<const int64_t> rows, std::span<const double> distances);

  JobContext context_;
  const Problem& problem_;
  const Known& known_;
  NeighborWeights weights_;
  int64_t probabilities_;  ///< For each query.
  ResultWriter& results_;
};

}  // namespace rankwise::knn
