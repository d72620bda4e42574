// Writes neighbours and predictions, round by round.
#pragma once

#include "rankwise/sink.hpp"
#include "src/cli/knn_predictions.hpp"
#include "src/cli/prediction_dataset.hpp"

namespace rankwise::cli {

class KnnOutput final : public Sink {
 public:
  /// Collective. `input` must outlive it. `predictions` may be null.
  KnnOutput(Invocation& invocation, const KnnInput& input, DistanceMetric metric, int64_t k,
            Predictions* predictions);

  /// Refuses results that the output cannot take.
  void expect() const;

  void open(const std::vector<Dataset>& datasets) override;
  void write(const std::string& dataset, Indices start, Indices count, const void* values) override;
  void end_round() override;
  bool needs_order() const override {
    return !output_.is_hdf5() && (predictions_ == nullptr || output_.is_raw());
  }

  /// Collective.
  void close();

 private:
  int64_t queries() const { return input_.asked().description().shape.front(); }
  int64_t number_of_first_query() const { return input_.queries ? 0 : data_rows_.first; }
  /// Among all rows of the queries' file: these, and the empty ones up to the last of them.
  Range with_empty_rows(Range own) const;
  template <class T>
  std::vector<T> spread(const Box& box, const void* values, T gap) const;
  template <class T>
  void write_hdf5(size_t dataset, Range rows, const std::vector<T>& values);
  void add_predictions(Range queries, const void* values);
  void add_text(Range rows, const std::vector<double>& distances);
  void add_columns(Range rows, const std::vector<double>& distances);
  void add_indices();

  io::Output& output_;
  io::ReadTeam team_;
  const KnnInput& input_;
  DistanceMetric metric_;
  int64_t k_;
  Predictions* predictions_;
  const Axis& data_rows_;
  const Axis& query_rows_;
  std::optional<PredictionDataset> predicted_;
  std::optional<io::Results> results_;  ///< Unless the output needs order.
  std::string header_;
  std::vector<int64_t> neighbors_;  ///< While they wait for their distances.
  std::vector<std::string> pieces_;
  std::vector<io::TypedColumn> columns_;
};

}  // namespace rankwise::cli
