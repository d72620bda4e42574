#include "src/cli/knn_input.hpp"

#include "src/cli/common_options.hpp"
#include "src/cli/labelled_rows.hpp"
#include "src/cli/places.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/datasets/dataset.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/query_table.hpp"

namespace rankwise::cli {
namespace {

/// The metric that it declares, if `source` is a whole file with the datasets of ann-benchmarks.
std::optional<std::string> ann_benchmarks_metric(const io::Source& source) {
  if (!source.selection.empty() || source.is_pattern() || io::kind_of(source) != io::SourceKind::datasets)
    return std::nullopt;
  const auto file = io::DatasetFile::open(source.path);
  return file->find("train") && file->find("test") ? std::optional(file->attribute("distance").text)
                                                   : std::nullopt;
}

DistanceMetric metric_named(const std::string& declared, const Array::Description& data) {
  refuse_places(data);
  if (declared.empty() || declared == "euclidean") return DistanceMetric::euclidean;
  if (declared == "angular" || declared == "cosine") return DistanceMetric::cosine;
  if (declared == "dot" || declared == "ip") return DistanceMetric::dot;
  throw bad_input("{} is meant for the distance {}, which is not offered; choose another with --metric",
                  data.label, io::excerpt(declared));
}

/// The same, for another owner.
ArrayPointer twin_of(ArrayPointer& array) {
  const std::shared_ptr<Array> both = std::move(array);
  array = io::shared(both);
  return io::shared(both);
}

std::optional<io::KeyArray> twin_of(std::optional<io::KeyArray>& keys) {
  if (!keys) return std::nullopt;
  return io::KeyArray{twin_of(keys->array), keys->texts, keys->are_declared};
}

/// Keeps the rows that are chosen and not empty, and returns the names of all that are chosen.
std::shared_ptr<const RowNames> settle_rows(LabelledRows& rows, const std::optional<RowChoice>& choice,
                                            const Logger& logger, Invocation& invocation) {
  rows.choose_rows(choice);
  std::optional<io::KeyArray> names = std::exchange(rows.beside, {});
  rows.skip_empty_rows(logger);
  return names ? std::make_shared<RowNames>(std::move(*names), rows.points->description().axes.front().first,
                                            invocation.threads(), !invocation.output().is_hdf5())
               : nullptr;
}

/// Those of `--query-rows` that `--rows` has left in the data.
std::optional<RowChoice> among(std::optional<RowChoice> queries, const std::optional<RowChoice>& data) {
  if (!queries || !data) return queries ? queries : data;
  queries->begin = std::max(queries->begin, data->begin);
  if (data->end) queries->end = std::min(queries->end.value_or(*data->end), *data->end);
  if (queries->end && queries->end <= queries->begin) throw wrong_usage("--query-rows names none of --rows");
  return queries;
}

void refuse_skipped_query(const io::Source& data, const io::Source& queries, const io::ReadOptions& options) {
  const int64_t line = io::row_among_skipped_lines(queries, options);
  if (line == 0 || io::kind_of(data) != io::SourceKind::text ||
      io::row_among_skipped_lines(data, options) != 0)
    return;
  throw bad_input(
      "{}, line {} looks like a query, and --skip-rows applies to both files; give both the same lines "
      "at the top, or apply --skip-rows to the data alone with rankwise convert",
      queries.path, line);
}

void put_latitudes_first(LabelledRows& data, LabelledRows& queries, const Logger& logger) {
  const std::optional<bool> of_data = has_longitude_first(data.points->description());
  const std::optional<bool> of_queries = has_longitude_first(queries.points->description());
  if (of_data.value_or(false) && !of_queries) {
    throw bad_input(
        "{} has the longitude first, and {} does not say which it has; select both with the latitude first",
        data.points->description().label, queries.points->description().label);
  }
  if (!of_data)
    logger.notice(data.points->description().label + ": taking the first coordinate as the latitude");
  if (of_data.value_or(false)) data.points = with_columns_swapped(std::move(data.points));
  if (of_queries.value_or(false)) queries.points = with_columns_swapped(std::move(queries.points));
}

/// The place among `points` of the first row that their file numbers `number` or more.
int64_t place_of_row(const Array::Description& points, int64_t number) {
  const Axis& axis = points.axes.front();
  return number - axis.first - (std::ranges::lower_bound(axis.empty_rows, number) - axis.empty_rows.begin());
}

/// Shows the numbers that the data's file has for its rows as those that leave out the empty ones.
class Renumbered final : public Array {
 public:
  Renumbered(ArrayPointer doubles, const Array::Description& data)
      : Array(doubles->description()), numbers_(std::move(doubles)), data_(data) {}

  void read(const Box& box, std::byte* to, int threads) override {
    numbers_->read(box, to, threads);
    const Axis& axis = data_.axes.front();
    for (double& number : std::span(reinterpret_cast<double*>(to), volume(box))) {
      if (!(number >= 0 && number < 0x1p53) || number != std::floor(number)) continue;
      const auto row = static_cast<int64_t>(number);
      if (std::ranges::binary_search(axis.empty_rows, row))
        throw bad_input("{} names row {} of {}, which is empty", description().label, row, data_.label);
      number = static_cast<double>(axis.first + place_of_row(data_, row));
    }
  }

 private:
  ArrayPointer numbers_;
  const Array::Description& data_;
};

/// They may be for the chosen queries, or for all that the file has.
ArrayPointer open_answers(const Invocation& invocation, const KnnInput& input, int64_t all_queries) {
  io::ReadOptions options = read_options(invocation);
  options.ignore.clear();
  options.header.reset();
  io::Source source = invocation.input(invocation.arguments().text("recall").value());
  if (source.selection.empty() && io::kind_of(source) == io::SourceKind::datasets &&
      io::DatasetFile::open(source.first_file().path)->find("neighbors"))
    source.selection = {"neighbors"};
  ArrayPointer answers = io::open_coordinates(source, options, invocation.logger(), {}).features.array;
  for (const std::string& name :
       source.selection.empty() ? answers->description().column_names : std::vector<std::string>()) {
    if (name == "query" || name == "rank" || name == "distance")
      throw bad_input(
          "{} has a column {}, and --recall takes a line of neighbours for each query; select just those",
          source.path, name);
  }
  if (answers->description().shape.size() == 1) answers = io::merged(std::move(answers), {1, 1});
  if (answers->description().shape.size() != 2) return answers;
  const Array::Description& asked = input.queries->description();
  const Axis& axis = asked.axes.front();
  if (answers->description().shape.front() == all_queries)
    answers = io::sliced(std::move(answers), 0, Range{0, rows_with_empty(asked)}.shifted(axis.first));
  if (answers->description().shape.front() == rows_with_empty(asked))
    answers = io::without_empty_rows(std::move(answers), axis);
  if (!input.data->description().axes.front().lacks_empty_rows) return answers;
  return std::make_unique<Renumbered>(widened(std::move(answers), type_of<double>),
                                      input.data->description());
}

}  // namespace

KnnInput KnnInput::open(Invocation& invocation, const std::string& label_option,
                        std::optional<DistanceMetric> metric) {
  const Arguments& arguments = invocation.arguments();
  const Logger& logger = invocation.logger();
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.empty() || operands.size() > 2)
    throw wrong_usage("knn takes the data and perhaps the queries, not {} sources; a pattern needs quotes",
                      operands.size());
  const auto row_choice = RowChoice::read(arguments);
  const auto query_choice = RowChoice::read(arguments, "query-rows");
  io::ReadOptions options = read_options(invocation);
  options.of_values = io::Holding::own_rows;
  const auto phase = invocation.world().timings().during(Phase::read);

  io::Source source = invocation.input(operands.front());
  invocation.expect_heavy_work_on(source);
  std::optional<io::Source> query_source;
  std::string declared_metric;
  if (operands.size() == 2) {
    query_source = invocation.input(operands.back());
  } else if (const auto declared = ann_benchmarks_metric(source)) {
    logger.notice(
        fmt::format("{}: searching train for the rows of test, by the metric {}", source.path,
                    arguments.text("metric").value_or(declared->empty() ? "euclidean" : *declared)));
    declared_metric = *declared;
    query_source = {source.path, {"test"}};
    source.selection = {"train"};
  }

  KnnInput input;
  input.is_self_join = !query_source;
  input.scale =
      arguments.choice<Scaling>("scale", {{"standard", Scaling::standard}, {"minmax", Scaling::minmax}})
          .value_or(Scaling::none);
  io::ReadOptions of_data = options;
  const std::vector<std::string> categorical = io::split_list(arguments.text("categorical").value_or(""));
  of_data.foreseen = {arguments.text(label_option).value_or("")};
  std::vector<io::KeyArray> names = open_names(invocation, "id", source, of_data, {});
  std::vector<io::KeyArray> query_names;
  std::vector<io::KeyArray> own_truth;
  if (!query_source) query_names = open_names(invocation, "query-id", source, of_data, {});
  if (label_option == "target") of_data.key_type = io::KeyType::numbers;
  if (!query_source && arguments.has("truth")) own_truth = open_named(invocation, "truth", source, of_data);
  TrainingRows data = TrainingRows::open(invocation, source, of_data, label_option, [&](const auto& reading) {
    io::Coordinates found = io::open_coordinates(source, reading, logger, categorical);
    input.categorical = found.categorical;
    return std::move(found.features);
  });
  input.categorical = categorical_columns(data.schema, categorical, input.categorical);
  if (!names.empty()) data.beside = one_for_each_row(std::move(names), "id", *data.points, options);
  input.metric = metric ? *metric : metric_named(declared_metric, data.points->description());

  LabelledRows queries;
  if (query_source) {
    refuse_skipped_query(source, *query_source, options);
    options.ignore.clear();
    if (io::kind_of(source) == io::SourceKind::text) options.header.reset();  // It speaks of the data.
    query_names = open_names(invocation, "query-id", *query_source, options,
                             data.schema.values.value_or(TableOrigin{}).names);
    if (input.metric == DistanceMetric::haversine) data.schema.are_synonyms = name_the_same_degrees;
    queries = open_queries(invocation, *query_source, options, data.schema);
  } else {
    queries = {twin_of(data.points), twin_of(data.labels)};
    if (!own_truth.empty())
      queries.labels = one_for_each_row(std::move(own_truth), "truth", *data.points, options);
  }
  if (!query_names.empty())
    queries.beside = one_for_each_row(std::move(query_names), "query-id", *queries.points, options);
  if (input.metric == DistanceMetric::haversine) put_latitudes_first(data, queries, logger);

  const int64_t all_queries = queries.points->description().shape.front();
  input.names = settle_rows(data, row_choice, logger, invocation);
  input.query_names = settle_rows(queries, query_source ? query_choice : among(query_choice, row_choice),
                                  query_source ? logger : logger.quietly(), invocation);
  if (!query_source && !input.query_names) input.query_names = input.names;
  input.data = std::move(data.points);
  input.labels = std::move(data.labels);
  input.queries = std::move(queries.points);
  input.truth = std::move(queries.labels);
  if (arguments.has("recall")) input.answers = open_answers(invocation, input, all_queries);
  return input;
}

std::pair<int64_t, int64_t> KnnInput::own_rows() const {
  const int64_t first = place_of_row(data->description(), queries->description().axes.front().first);
  return {first, first + queries->description().shape.front()};
}

}  // namespace rankwise::cli
