// Writes neighbours and predictions, batch by batch.
#pragma once

#include "src/cli/knn_predictions.hpp"
#include "src/knn/neighbours.hpp"

namespace rankwise::cli {

class KnnOutput {
 public:
  /// Refuses results that the output cannot take.
  static void expect(const io::Output& output, const knn::Problem& problem, bool predicts);

  /// These are collective. `predictions` may be null.
  KnnOutput(const JobContext& context, io::Output& output, const knn::Problem& problem, const KnnInput& input,
            Predictions* predictions);
  void write(const knn::Found& found);
  void close();

 private:
  /// Returns what the root must append to the output.
  std::string write_own(NeighbourLists found);
  /// With the rows that the files' numbers give, and with the empty rows up to the last of the queries.
  NeighbourLists renumbered(NeighbourLists lists, std::vector<double>& probabilities) const;
  std::string as_text(const NeighbourLists& lists) const;
  std::string as_indices(const NeighbourLists& lists) const;

  JobContext context_;
  io::Output& output_;
  knn::Problem problem_;
  Predictions* predictions_;
  Axis data_rows_;
  Axis query_rows_;
  Attributes meaning_of_targets_;
  std::optional<io::Hdf5Writer> writer_;
  std::string header_;
};

}  // namespace rankwise::cli
