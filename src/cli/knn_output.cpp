#include "src/cli/knn_output.hpp"

#include "src/cli/labelled_rows.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::cli {
namespace {

// Bounds the host memory in which lists and probabilities wait to be written.
constexpr int64_t values_at_once = 1 << 20;

void append_int32(std::string& bytes, int64_t number) {
  const auto narrow = static_cast<int32_t>(number);
  bytes.append(reinterpret_cast<const char*>(&narrow), sizeof narrow);
}

int64_t number_of_first_query(const knn::Problem& problem) {
  return problem.is_self_join ? problem.rows.begin : 0;
}

Attributes meaning_of_distances(const knn::Problem& problem, const KnnInput& input) {
  const std::string& units = input.data->description().units;
  const bool keeps_units = problem.takes_roots || problem.metric == knn::Metric::manhattan ||
                           problem.metric == knn::Metric::chebyshev;
  return {{"units", keeps_units && !are_time_units(units) ? units : ""}};
}

io::FileLayout knn_layout(const knn::Problem& problem, const KnnInput& input, const io::Classes* classes) {
  const std::vector<std::pair<std::string, int64_t>> axes{
      {"query", rows_with_empty(input.asked().description())}, {"rank", problem.k}};
  io::FileLayout layout{{},
                        {{"neighbors", axes, type_of<int64_t>},
                         {"distances", axes, type_of<double>, meaning_of_distances(problem, input)}}};
  add_row_coordinate(layout, "query", input.asked().description());
  if (classes != nullptr) {
    layout.small.push_back({"classes", "classes", classes->names()});
    layout.large.push_back({"probabilities", {axes.front(), {"classes", classes->count()}}, type_of<double>});
  }
  return layout;
}

}  // namespace

void KnnOutput::expect(const io::Output& output, const knn::Problem& problem, bool predicts) {
  const double listed = static_cast<double>(problem.queries) * static_cast<double>(problem.k);
  output.expect_values(predicts ? problem.queries : static_cast<int64_t>(std::min(listed, 0x1p62)));
  output.expect_bytes(16 * listed);
  if (output.is_indices() &&
      std::max(problem.rows.end - 1, problem.queries) > std::numeric_limits<int32_t>::max())
    throw bad_input("a {} file cannot count past 2^31 rows; give -o FILE.h5", output.extension());
}

KnnOutput::KnnOutput(const JobContext& context, io::Output& output, const knn::Problem& problem,
                     const KnnInput& input, Predictions* predictions)
    : context_(context),
      output_(output),
      problem_(problem),
      predictions_(predictions),
      data_rows_(input.data->description().axes.front()),
      query_rows_(input.asked().description().axes.front()) {
  if (input.labels) meaning_of_targets_ = input.labels->array->description().meaning();
  if (output.is_hdf5()) {
    const io::FileLayout layout =
        knn_layout(problem, input, predictions != nullptr ? predictions->classes() : nullptr);
    double bytes = 0;
    for (const io::LargeDataset& large : layout.large)
      bytes += 8 * static_cast<double>(volume(large.shape()));
    output.expect_bytes(bytes);
    writer_.emplace(output.open_hdf5(layout));
  } else if (output.extension() == ".ibin") {
    append_int32(header_, rows_with_empty(input.asked().description()));
    append_int32(header_, problem.k);
  } else if (!output.is_indices() && predictions == nullptr) {
    header_ = "query,rank,neighbor,distance\n";
  }
}

void KnnOutput::write(const knn::Found& found) {
  const auto phase = context_.during(Phase::write);
  World& world = context_.world;
  output_.append(std::exchange(header_, {}));
  const io::Classes* const classes = predictions_ != nullptr ? predictions_->classes() : nullptr;
  const int64_t at_once = ceil_div(values_at_once, problem_.k + (classes != nullptr ? classes->count() : 0));
  const std::vector<Range> pieces = found.queries.pieces(at_once);
  const auto write_piece = [&](Range queries) {
    const Range own = queries.shifted(-found.queries.begin);
    const Range places{own.begin * problem_.k, own.end * problem_.k};
    return write_own({queries, problem_.k, context_.stream().download(found.neighbours.slice(places)),
                      context_.stream().download(found.distances.slice(places))});
  };
  if (writer_ || (predictions_ != nullptr && !output_.is_indices())) {
    for (const Range queries : pieces) write_piece(queries);
  } else {
    const std::vector<int64_t> counts = world.all_gather(std::ssize(pieces));
    for (int rank = 0; rank < world.size(); ++rank) {
      for (int64_t index = 0; index < counts[rank]; ++index)
        output_.append(world.send_to_root(rank == world.rank() ? write_piece(pieces[index]) : "", rank));
    }
  }
  if (predictions_ != nullptr) predictions_->gather();
}

NeighbourLists KnnOutput::renumbered(NeighbourLists lists, std::vector<double>& probabilities) const {
  if (data_rows_.lacks_empty_rows) {
    for (int64_t& row : lists.rows) row = data_rows_.number(row - data_rows_.first);
  }
  if (!query_rows_.lacks_empty_rows) return lists;
  const auto place = [&](int64_t query) { return query_rows_.number(query) - query_rows_.first; };
  const Range own = lists.queries;
  const Range all{own.begin == 0 ? 0 : place(own.begin - 1) + 1,
                  own.end == problem_.queries ? place(own.end) : place(own.end - 1) + 1};
  const auto spread = [&]<class T>(const std::vector<T>& values, T gap) {
    const int64_t width = std::ssize(values) / own.size();
    std::vector<T> wide(all.size() * width, gap);
    for (int64_t query = own.begin; query < own.end; ++query)
      std::copy_n(values.begin() + (query - own.begin) * width, width,
                  wide.begin() + (place(query) - all.begin) * width);
    return wide;
  };
  probabilities = spread(probabilities, std::nan(""));
  return {all, lists.k, spread(lists.rows, int64_t{-1}), spread(lists.distances, std::nan(""))};
}

std::string KnnOutput::write_own(NeighbourLists found) {
  std::vector<double> probabilities =
      predictions_ != nullptr ? predictions_->add(found, writer_.has_value()) : std::vector<double>();
  const NeighbourLists lists = renumbered(std::move(found), probabilities);
  if (!writer_)
    return output_.is_indices() ? as_indices(lists) : predictions_ == nullptr ? as_text(lists) : "";
  const auto write_rows = [&]<class T>(const char* name, const std::vector<T>& values) {
    writer_->write(name, {lists.queries, {0, std::ssize(values) / lists.queries.size()}}, type_of<T>,
                   reinterpret_cast<const std::byte*>(values.data()));
  };
  write_rows("neighbors", lists.rows);
  write_rows("distances", lists.distances);
  if (!probabilities.empty()) write_rows("probabilities", probabilities);
  return "";
}

std::string KnnOutput::as_text(const NeighbourLists& lists) const {
  const int64_t first = number_of_first_query(problem_) + lists.queries.begin;
  std::string text;
  for (int64_t cell = 0; cell < std::ssize(lists.rows); ++cell) {
    if (lists.rows[cell] < 0) {
      fmt::format_to(std::back_inserter(text), "{},{},-1,\n", first + cell / lists.k, cell % lists.k);
      continue;
    }
    fmt::format_to(std::back_inserter(text), "{},{},{},{}\n", first + cell / lists.k, cell % lists.k,
                   lists.rows[cell], lists.distances[cell]);
  }
  return text;
}

std::string KnnOutput::as_indices(const NeighbourLists& lists) const {
  const bool rows_have_lengths = output_.extension() == ".ivecs";
  std::string bytes;
  for (int64_t cell = 0; cell < std::ssize(lists.rows); ++cell) {
    if (rows_have_lengths && cell % lists.k == 0) append_int32(bytes, lists.k);
    append_int32(bytes, lists.rows[cell]);
  }
  return bytes;
}

void KnnOutput::close() {
  if (writer_) writer_->close();
  if (predictions_ == nullptr || output_.is_indices()) return;
  if (!writer_)
    return output_.append_numbered("query,prediction", number_of_first_query(problem_),
                                   predictions_->column(query_rows_), query_rows_.lacks_empty_rows);
  writer_->add_after_closing({"prediction", "query", predictions_->column(query_rows_), meaning_of_targets_,
                              query_rows_.lacks_empty_rows});
}

}  // namespace rankwise::cli
