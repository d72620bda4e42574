#include "src/cli/knn_output.hpp"

#include <numeric>

#include "src/cli/labelled_rows.hpp"

namespace rankwise::cli {
namespace {

Attributes meaning_of_distances(const KnnInput& input) {
  const std::string& units = input.data->description().units;
  const DistanceMetric metric = input.metric;
  if (metric == DistanceMetric::haversine) return {{"units", "km"}};
  const bool keeps_units = (metric == DistanceMetric::euclidean || metric == DistanceMetric::manhattan ||
                            metric == DistanceMetric::chebyshev) &&
                           input.scale == Scaling::none && input.categorical.empty();
  return {{"units", keeps_units && !are_time_units(units) ? units : ""}};
}

template <class T>
const std::byte* bytes_at(const T* values) {
  return reinterpret_cast<const std::byte*>(values);
}

}  // namespace

KnnOutput::KnnOutput(Invocation& invocation, const KnnInput& input, Predictions* predictions)
    : output_(invocation.output()),
      team_(invocation.team()),
      input_(input),
      predictions_(predictions),
      data_rows_(input.data->description().axes.front()),
      query_rows_(input.queries->description().axes.front()),
      shape_{rows_with_empty(input.queries->description())} {}

void KnnOutput::expect(int64_t k) const {
  const double listed = static_cast<double>(queries()) * static_cast<double>(k);
  output_.expect_values(predictions_ != nullptr ? queries() : static_cast<int64_t>(std::min(listed, 0x1p62)));
  output_.expect_bytes(16 * listed);
  const int64_t last_row = data_rows_.first + input_.data->description().shape.front() - 1;
  if (output_.is_raw() && !output_.is_npy() &&
      std::max(last_row, queries()) > std::numeric_limits<int32_t>::max())
    throw bad_input("a {} file cannot count past 2^31 rows; give -o FILE.h5", output_.extension());
}

void KnnOutput::open(const std::vector<Dataset>& datasets) {
  const Dataset& first = datasets.front();
  if (first.name == "neighbors") begin(first.shape.size() == 2 ? first.shape.back() : 0);
}

void KnnOutput::begin(int64_t k) {
  shape_.k = k;
  if (k == 0) {
    shape_.offsets = team_.world->all_gather_joined(shape_.offsets);
    output_.expect_values(shape_.cells());
  }
  needs_order() ? void(lines_.emplace(output_, input_, shape_, team_.threads)) : open_results();
}

void KnnOutput::open_results() {
  using Dimensions = std::vector<std::pair<std::string, int64_t>>;
  const std::pair<std::string, int64_t> query{"query", shape_.queries};
  const Dimensions cells =
      shape_.k > 0 ? Dimensions{query, {"rank", shape_.k}} : Dimensions{{"pair", shape_.cells()}};
  io::FileLayout layout{{},
                        {{"neighbors", cells, type_of<int64_t>},
                         {"distances", cells, type_of<double>, meaning_of_distances(input_)}}};
  std::map<size_t, io::TextDictionary> texts;
  add_row_coordinate(layout, "query", input_.queries->description());
  if (shape_.k == 0) layout.small.push_back({"offsets", "offset", shape_.offsets});
  if (predictions_ != nullptr) {
    const io::Classes* const classes = predictions_->classes();
    if (classes != nullptr && output_.is_hdf5()) {
      layout.small.push_back({"classes", "classes", classes->names()});
      layout.large.push_back({"probabilities", {query, {"classes", classes->count()}}, type_of<double>});
    }
    texts = predicted_
                .emplace(classes, query, input_.labels->array->description().meaning(),
                         query_rows_.lacks_empty_rows)
                .add_to(layout);
  }
  if (input_.names && output_.is_hdf5())
    input_.names->add_to(layout, texts, "neighbor_id", cells, query_rows_.lacks_empty_rows);
  if (input_.query_names) input_.query_names->add_to(layout, texts, "query_id", {query}, false);
  double bytes = 0;
  for (const io::LargeDataset& large : layout.large) {
    datasets_.emplace(large.name, datasets_.size());
    bytes += 8 * static_cast<double>(volume(large.shape()));
  }
  output_.expect_bytes(bytes);
  results_.emplace(team_, output_, std::move(layout), std::move(texts));
  if (!input_.query_names || !team_.world->is_root()) return;
  std::vector<int64_t> numbers(shape_.queries);
  std::iota(numbers.begin(), numbers.end(), query_rows_.first);
  results_->write(datasets_.at("query_id"), {{0, shape_.queries}},
                  bytes_at(input_.query_names->elements(numbers).data()));
}

Range KnnOutput::with_empty_rows(Range own) const {
  if (!query_rows_.lacks_empty_rows) return own;
  const auto place = [&](int64_t query) { return query_rows_.number(query) - query_rows_.first; };
  return {own.begin == 0 ? 0 : place(own.begin - 1) + 1,
          own.end == queries() ? place(own.end) : place(own.end - 1) + 1};
}

template <class T>
std::span<const T> KnnOutput::spread(const Box& box, const void* values, T gap, std::vector<T>& room) const {
  const auto* const first = static_cast<const T*>(values);
  if (!query_rows_.lacks_empty_rows || shape_.k == 0) return {first, first + volume(box)};
  const Range all = with_empty_rows(box[0]);
  const int64_t width = volume(box) / box[0].size();
  room.assign(all.size() * width, gap);
  for (int64_t query = box[0].begin; query < box[0].end; ++query) {
    std::copy_n(first + (query - box[0].begin) * width, width,
                room.begin() + (query_rows_.number(query) - query_rows_.first - all.begin) * width);
  }
  return room;
}

void KnnOutput::add_offsets(std::span<const int64_t> offsets) {
  for (int64_t query = 0; query <= queries(); ++query)
    shape_.offsets.resize(query_rows_.number(query) - query_rows_.first + 1, offsets[query]);
}

void KnnOutput::add_predictions(Range queries, const void* values) {
  predictions_->score.add(queries, values);
  if (!predicted_) return;
  const auto write_with = [&]<class T>(T gap) {
    std::vector<T> room;
    const std::span<const T> all = spread({queries}, values, gap, room);
    predicted_->write(*results_, with_empty_rows(queries), std::vector(all.begin(), all.end()));
  };
  predictions_->classes() != nullptr ? write_with(io::Classes::unlabelled) : write_with(std::nan(""));
}

void KnnOutput::add_neighbors(const Box& box, const Box& place, const void* values) {
  std::span<const int64_t> rows = spread(box, values, int64_t{-1}, neighbors_);
  if (lines_ || data_rows_.lacks_empty_rows) rows = neighbors_ = std::vector(rows.begin(), rows.end());
  for (int64_t& row : data_rows_.lacks_empty_rows ? std::span(neighbors_) : std::span<int64_t>()) {
    if (row >= 0) row = data_rows_.number(row - data_rows_.first);
  }
  if (lines_) return;
  results_->write(datasets_.at("neighbors"), place, bytes_at(rows.data()));
  if (input_.names)
    results_->write(datasets_.at("neighbor_id"), place, bytes_at(input_.names->elements(rows).data()));
}

void KnnOutput::write(const std::string& dataset, Indices start, Indices count, const void* values) {
  const Box box = box_at(start, count);
  if (dataset == "offsets") return add_offsets(std::span(static_cast<const int64_t*>(values), volume(box)));
  if (dataset == "prediction") return add_predictions(box[0], values);
  if (!output_.is_hdf5() && !lines_) return;
  Box place = box;
  if (shape_.k > 0) place[0] = with_empty_rows(box[0]);
  if (dataset == "neighbors") return add_neighbors(box, place, values);
  std::vector<double> room;
  const std::span<const double> numbers = spread(box, values, std::nan(""), room);
  lines_ ? lines_->add(place[0].begin * std::max<int64_t>(shape_.k, 1), neighbors_, numbers)
         : results_->write(datasets_.at(dataset), place, bytes_at(numbers.data()));
}

void KnnOutput::end_round() {
  if (lines_) lines_->end_round();
  if (predictions_ != nullptr) predictions_->score.end_round();
}

void KnnOutput::close() {
  if (lines_) return lines_->close();
  results_->close([&] {
    io::CsvTable table = predicted_->table(query_rows_.first);
    if (input_.query_names) table.fields.front() = {datasets_.at("query_id")};
    return table;
  });
}

}  // namespace rankwise::cli
