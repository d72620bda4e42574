// From the lists that a search has found to its result: neighbours, distances, and what they predict.
#pragma once

#include "rankwise/neighbors.hpp"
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
  /// Of lists of `length`, whose rows count from `first_row`. All are in host memory.
  NeighborResult predict(std::span<const int64_t> rows, std::span<const double> distances, int64_t length,
                         int64_t first_row, const SearchOptions& options, int threads) const;
};

class AnswerWriter {
 public:
  /// Collective. There are so many `lists`, which with a radius are pairs. A rank's tensors have its `own`.
  AnswerWriter(const JobContext& context, const Problem& problem, const Known& known,
               const SearchOptions& options, ResultWriter& results, int64_t lists, Range own);

  /// So many of a rank go in one round. A sink that needs order has the ranks take turns with more.
  int64_t queries_per_round() const;

  /// Collective.
  void write(const Found& found);

 private:
  void write_piece(const Found& found, Range queries);
  Box box_of(Range lists) const { return options_.radius ? Box{lists} : Box{lists, {0, problem_.k}}; }

  JobContext context_;
  const Problem& problem_;
  const Known& known_;
  const SearchOptions& options_;
  int64_t probabilities_;  ///< For each query.
  ResultWriter& results_;
};

}  // namespace rankwise::knn
