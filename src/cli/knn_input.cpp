#include "src/cli/knn_input.hpp"

#include "src/cli/common_options.hpp"
#include "src/cli/labelled_rows.hpp"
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

}  // namespace

KnnInput KnnInput::open(Invocation& invocation, const std::string& label_option) {
  const Arguments& arguments = invocation.arguments();
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.empty() || operands.size() > 2)
    throw wrong_usage("knn takes the data and perhaps the queries, not {} sources; a pattern needs quotes",
                      operands.size());
  const auto row_choice = RowChoice::read(arguments);
  io::ReadOptions options = read_options(invocation);
  options.of_values = io::Holding::own_rows;
  const auto phase = invocation.world().timings().during(Phase::read);

  KnnInput input;
  io::Source source = invocation.input(operands.front());
  invocation.expect_heavy_work_on(source);
  std::optional<io::Source> query_source;
  if (operands.size() == 2) {
    query_source = invocation.input(operands.back());
  } else if (const auto metric = ann_benchmarks_metric(source)) {
    invocation.logger().notice(
        fmt::format("{}: searching train for the rows of test, by the metric {}", source.path,
                    arguments.text("metric").value_or(metric->empty() ? "euclidean" : *metric)));
    input.declared_metric = *metric;
    query_source = {source.path, {"test"}};
    source.selection = {"train"};
  }

  std::vector<io::KeyArray> own_truth;
  if (label_option == "target") options.key_type = io::KeyType::numbers;
  if (!query_source && arguments.has("truth")) own_truth = open_named(invocation, "truth", source, options);
  TrainingRows data = TrainingRows::open(invocation, source, options, label_option, [&](const auto& reading) {
    return io::Features{io::open_coordinates(source, reading, invocation.logger())};
  });
  if (!own_truth.empty())
    input.truth = one_for_each_row(std::move(own_truth), "truth", *data.points, options);
  data.choose_rows(row_choice);
  const Array::Description chosen = data.points->description();
  data.skip_empty_rows(invocation.logger());
  input.data = std::move(data.points);
  input.labels = std::move(data.labels);
  if (input.truth) {
    input.truth->array = io::without_empty_rows(
        io::sliced(std::move(input.truth->array), 0, Range{0, chosen.shape[0]}.shifted(chosen.axes[0].first)),
        chosen.axes[0]);
  }
  if (!query_source) return input;
  if (const int64_t line = io::row_among_skipped_lines(*query_source, options);
      line > 0 && io::kind_of(source) == io::SourceKind::text &&
      io::row_among_skipped_lines(source, options) == 0) {
    throw bad_input(
        "{}, line {} looks like a query, and --skip-rows applies to both files; give both the same lines "
        "at the top, or apply --skip-rows to the data alone with rankwise convert",
        query_source->path, line);
  }

  options.ignore.clear();
  if (io::kind_of(source) == io::SourceKind::text) options.header.reset();  // It speaks of the data.
  LabelledRows queries = open_queries(invocation, *query_source, options, data.schema);
  queries.skip_empty_rows(invocation.logger());
  input.queries = std::move(queries.points);
  input.truth = std::move(queries.labels);
  return input;
}

}  // namespace rankwise::cli
