// Writes neighbours and predictions, round by round.
#pragma once

#include "rankwise/sink.hpp"
#include "src/cli/knn_predictions.hpp"
#include "src/cli/neighbor_lines.hpp"
#include "src/cli/prediction_dataset.hpp"

namespace rankwise::cli {

class KnnOutput final : public Sink {
 public:
  /// `input` must outlive it. `predictions` may be null.
  KnnOutput(Invocation& invocation, const KnnInput& input, Predictions* predictions);

  /// Refuses results that the output cannot take. `k` is 0 with a radius.
  void expect(int64_t k) const;

  /// Collective. It is what the search's `open` comes to.
  void begin(int64_t k);
  void open(const std::vector<Dataset>& datasets) override;
  void write(const std::string& dataset, Indices start, Indices count, const void* values) override;
  void end_round() override;
  bool needs_order() const override {
    return !output_.is_hdf5() && (predictions_ == nullptr || output_.is_raw());
  }

  /// Collective.
  void close();

  int64_t pairs() const { return shape_.cells(); }

 private:
  int64_t queries() const { return input_.queries->description().shape.front(); }
  void open_results();
  /// Among all rows of the queries' file: these, and the empty ones up to the last of them.
  Range with_empty_rows(Range own) const;
  /// `values` with `gap` for those empty rows, in `room` if there are any.
  template <class T>
  std::span<const T> spread(const Box& box, const void* values, T gap, std::vector<T>& room) const;
  void add_offsets(std::span<const int64_t> offsets);
  void add_neighbors(const Box& box, const Box& place, const void* values);
  void add_predictions(Range queries, const void* values);

  io::Output& output_;
  io::ReadTeam team_;
  const KnnInput& input_;
  Predictions* predictions_;
  const Axis& data_rows_;
  const Axis& query_rows_;
  ListShape shape_;
  std::optional<PredictionDataset> predicted_;
  std::optional<io::Results> results_;  ///< One of these two, once it has begun.
  std::optional<NeighborLines> lines_;
  std::map<std::string, size_t> datasets_;
  std::vector<int64_t> neighbors_;  ///< While they wait for their distances.
};

}  // namespace rankwise::cli
