#include "src/cli/knn_output.hpp"

#include "src/cli/labelled_rows.hpp"
#include "src/io/arrays/npy.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::cli {
namespace {

constexpr size_t neighbors_dataset = 0;
constexpr size_t distances_dataset = 1;
constexpr size_t probabilities_dataset = 2;

void append_int32(std::string& bytes, int64_t number) {
  const auto narrow = static_cast<int32_t>(number);
  bytes.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

Attributes meaning_of_distances(DistanceMetric metric, const KnnInput& input) {
  const std::string& units = input.data->description().units;
  const bool keeps_units = metric == DistanceMetric::euclidean || metric == DistanceMetric::manhattan ||
                           metric == DistanceMetric::chebyshev;
  return {{"units", keeps_units && !are_time_units(units) ? units : ""}};
}

io::FileLayout knn_layout(const KnnInput& input, DistanceMetric metric, int64_t k,
                          const io::Classes* classes) {
  const std::vector<std::pair<std::string, int64_t>> axes{
      {"query", rows_with_empty(input.asked().description())}, {"rank", k}};
  io::FileLayout layout{{},
                        {{"neighbors", axes, type_of<int64_t>},
                         {"distances", axes, type_of<double>, meaning_of_distances(metric, input)}}};
  add_row_coordinate(layout, "query", input.asked().description());
  if (classes != nullptr) {
    layout.small.push_back({"classes", "classes", classes->names()});
    layout.large.push_back({"probabilities", {axes.front(), {"classes", classes->count()}}, type_of<double>});
  }
  return layout;
}

}  // namespace

KnnOutput::KnnOutput(Invocation& invocation, const KnnInput& input, DistanceMetric metric, int64_t k,
                     Predictions* predictions)
    : output_(invocation.output()),
      team_(invocation.team()),
      input_(input),
      metric_(metric),
      k_(k),
      predictions_(predictions),
      data_rows_(input.data->description().axes.front()),
      query_rows_(input.asked().description().axes.front()) {}

void KnnOutput::expect() const {
  const double listed = static_cast<double>(queries()) * static_cast<double>(k_);
  output_.expect_values(predictions_ != nullptr ? queries() : static_cast<int64_t>(std::min(listed, 0x1p62)));
  output_.expect_bytes(16 * listed);
  const int64_t last_row = data_rows_.first + input_.data->description().shape.front() - 1;
  if (output_.is_raw() && !output_.is_npy() &&
      std::max(last_row, queries()) > std::numeric_limits<int32_t>::max())
    throw bad_input("a {} file cannot count past 2^31 rows; give -o FILE.h5", output_.extension());
}

void KnnOutput::open(const std::vector<Dataset>& /*datasets*/) {
  if (!needs_order()) {
    const io::Classes* const classes = predictions_ != nullptr ? predictions_->classes() : nullptr;
    io::FileLayout layout = knn_layout(input_, metric_, k_, classes);
    double bytes = 0;
    for (const io::LargeDataset& large : layout.large)
      bytes += 8 * static_cast<double>(volume(large.shape()));
    output_.expect_bytes(bytes);
    std::map<size_t, io::TextDictionary> texts;
    if (predictions_ != nullptr) {
      predicted_.emplace(classes, layout.large.front().dimensions.front(),
                         input_.labels->array->description().meaning(), query_rows_.lacks_empty_rows);
      texts = predicted_->add_to(layout);
    }
    results_.emplace(team_, output_, std::move(layout), std::move(texts));
  } else if (output_.extension() == ".ibin") {
    append_int32(header_, rows_with_empty(input_.asked().description()));
    append_int32(header_, k_);
  } else if (output_.is_npy()) {
    header_ = io::npy_header(type_of<int64_t>, {rows_with_empty(input_.asked().description()), k_});
  } else if (output_.is_parquet()) {
    add_columns({}, {});
    output_.append_rows(std::exchange(columns_, {}), team_.threads);
  } else if (!output_.is_raw()) {
    header_ = "query,rank,neighbor,distance\n";
  }
}

Range KnnOutput::with_empty_rows(Range own) const {
  if (!query_rows_.lacks_empty_rows) return own;
  const auto place = [&](int64_t query) { return query_rows_.number(query) - query_rows_.first; };
  return {own.begin == 0 ? 0 : place(own.begin - 1) + 1,
          own.end == queries() ? place(own.end) : place(own.end - 1) + 1};
}

template <class T>
std::vector<T> KnnOutput::spread(const Box& box, const void* values, T gap) const {
  const auto* const first = static_cast<const T*>(values);
  if (!query_rows_.lacks_empty_rows) return {first, first + volume(box)};
  const Range all = with_empty_rows(box[0]);
  const int64_t width = box[1].size();
  std::vector<T> wide(all.size() * width, gap);
  for (int64_t query = box[0].begin; query < box[0].end; ++query) {
    std::copy_n(first + (query - box[0].begin) * width, width,
                wide.begin() + (query_rows_.number(query) - query_rows_.first - all.begin) * width);
  }
  return wide;
}

template <class T>
void KnnOutput::write_hdf5(size_t dataset, Range rows, const std::vector<T>& values) {
  results_->write(dataset, {rows, {0, std::ssize(values) / rows.size()}},
                  reinterpret_cast<const std::byte*>(values.data()));
}

void KnnOutput::add_predictions(Range queries, const void* values) {
  predictions_->add(queries, values);
  if (!predicted_) return;
  const Box box{queries, {0, 1}};
  const Range rows = with_empty_rows(queries);
  predictions_->classes() != nullptr
      ? predicted_->write(*results_, rows, spread(box, values, io::Classes::unlabelled))
      : predicted_->write(*results_, rows, spread(box, values, std::nan("")));
}

void KnnOutput::write(const std::string& dataset, Indices start, Indices count, const void* values) {
  const Box box = box_at(start, count);
  if (dataset == "prediction") return add_predictions(box[0], values);
  if (!output_.is_hdf5() && !needs_order()) return;
  const Range rows = with_empty_rows(box[0]);
  if (dataset == "neighbors") {
    neighbors_ = spread(box, values, int64_t{-1});
    for (int64_t& row : data_rows_.lacks_empty_rows ? std::span(neighbors_) : std::span<int64_t>()) {
      if (row >= 0) row = data_rows_.number(row - data_rows_.first);
    }
    if (output_.is_hdf5()) write_hdf5(neighbors_dataset, rows, neighbors_);
    if (output_.is_raw()) add_indices();
  } else if (output_.is_hdf5()) {
    write_hdf5(dataset == "distances" ? distances_dataset : probabilities_dataset, rows,
               spread(box, values, std::nan("")));
  } else if (output_.is_parquet()) {
    add_columns(rows, spread(box, values, std::nan("")));
  } else if (!output_.is_raw()) {
    add_text(rows, spread(box, values, std::nan("")));
  }
}

void KnnOutput::add_text(Range rows, const std::vector<double>& distances) {
  const int64_t first = number_of_first_query() + rows.begin;
  pieces_ =
      io::format_in_pieces({0, std::ssize(neighbors_)}, 4, team_.threads, [&](Range cells, std::string& csv) {
        for (int64_t cell = cells.begin; cell < cells.end; ++cell) {
          for (const int64_t number : {first + cell / k_, cell % k_, neighbors_[cell]}) {
            io::append_cell(csv, number);
            csv += ',';
          }
          io::append_cell(csv, distances[cell]);
          csv += '\n';
        }
      });
}

void KnnOutput::add_columns(Range rows, const std::vector<double>& distances) {
  std::vector<int64_t> queries(neighbors_.size());
  std::vector<int64_t> ranks(neighbors_.size());
  for (int64_t cell = 0; cell < std::ssize(neighbors_); ++cell) {
    queries[cell] = number_of_first_query() + rows.begin + cell / k_;
    ranks[cell] = cell % k_;
  }
  using io::TypedColumn;
  columns_ = {TypedColumn::of("query", queries), TypedColumn::of("rank", ranks),
              TypedColumn::of("neighbor", neighbors_), TypedColumn::of("distance", distances)};
}

void KnnOutput::add_indices() {
  if (output_.is_npy())
    return void(pieces_.emplace_back(reinterpret_cast<const char*>(neighbors_.data()),
                                     neighbors_.size() * sizeof(int64_t)));
  const bool rows_have_lengths = output_.extension() == ".ivecs";
  std::string& bytes = pieces_.emplace_back();
  for (int64_t cell = 0; cell < std::ssize(neighbors_); ++cell) {
    if (rows_have_lengths && cell % k_ == 0) append_int32(bytes, k_);
    append_int32(bytes, neighbors_[cell]);
  }
}

void KnnOutput::end_round() {
  output_.append(std::exchange(header_, {}));
  if (needs_order())
    output_.is_parquet() ? output_.append_rows(std::exchange(columns_, {}), team_.threads)
                         : output_.append_of_ranks(std::exchange(pieces_, {}));
  if (predictions_ != nullptr) predictions_->end_round();
}

void KnnOutput::close() {
  if (results_) results_->close([&] { return predicted_->table(number_of_first_query()); });
}

}  // namespace rankwise::cli
