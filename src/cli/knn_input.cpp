#include "src/cli/knn_input.hpp"

#include <fmt/format.h>

#include <numeric>

#include "src/cli/common_options.hpp"
#include "src/io/array_views.hpp"
#include "src/io/hdf5_dataset.hpp"
#include "src/io/open_array.hpp"
#include "src/io/query_table.hpp"

namespace rankwise::cli {
namespace {

/// Bytes stay bytes, and other types become the narrowest float that holds them.
ElementType coordinate_type(const io::Array::Description& stored) {
  if (stored.packing) return type_of<double>;
  if (stored.type.bytes == 1 && !stored.marker) return stored.type;
  return stored.type.bytes <= 2 || stored.type == type_of<float> ? type_of<float> : type_of<double>;
}

/// A row is an index along the row axis, and its coordinates are all other cells, in C order.
io::ArrayPointer as_points(io::ArrayPointer array) {
  const io::Array::Description stored = array->description();
  if (io::volume(stored.shape) == 0) throw bad_input("{} holds no values", stored.label);
  if (stored.shape.empty()) array = io::flattened(std::move(array));
  const int64_t axes = std::ssize(array->description().shape);
  std::vector<int64_t> order(axes);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + stored.row_axis, order.begin() + stored.row_axis + 1);
  array = io::merged(io::permuted(std::move(array), order), {1, axes});
  return coordinate_type(stored).bytes == 1 ? std::move(array)
                                            : io::widened(std::move(array), coordinate_type(stored));
}

io::KeyArray one_for_each_row(std::vector<io::KeyArray> keys, const std::string& option,
                              const io::Array::Description& points, int64_t rows) {
  if (keys.size() != 1) throw bad_input("--{} names {} columns, and takes one", option, keys.size());
  io::KeyArray labels = std::move(keys.front());
  const io::Array::Description stored = labels.array->description();
  if (io::volume(stored.shape) != rows ||
      std::ranges::count(stored.shape, 1) + 1 < std::ssize(stored.shape)) {
    throw bad_input("{} has {} values and {} has {}; --{} needs one for each row", stored.label,
                    stored.shape.empty() ? "1" : fmt::to_string(fmt::join(stored.shape, " x ")), points.label,
                    counted(rows, "row"), option);
  }
  labels.array = io::flattened(std::move(labels.array));
  return labels;
}

/// The metric that it declares, if `source` is a whole file with the datasets of ann-benchmarks.
std::optional<std::string> ann_benchmarks_metric(const io::Source& source) {
  if (!source.selection.empty() || !io::hdf5::is_hdf5_file(source.path)) return std::nullopt;
  const std::vector<io::hdf5::Dataset> datasets = io::hdf5::open_datasets(source, {}, false);
  const auto has = [&](const char* name) {
    return std::ranges::count(datasets, name, &io::hdf5::Dataset::name) > 0;
  };
  if (!has("train") || !has("test")) return std::nullopt;
  return io::hdf5::reading(source.path, [&] { return datasets.front().file_attribute("distance"); });
}

struct Queries {
  io::ArrayPointer points;
  std::vector<io::KeyArray> truth = {};
};

Queries open_table_of_queries(const Invocation& invocation, const io::Source& source, io::ReadOptions options,
                              const io::Schema& schema) {
  options.claimed = io::split_list(invocation.arguments().text("truth").value_or(""));
  io::QueryTable table(source, options, invocation.console(), schema);
  Queries queries;
  if (invocation.arguments().has("truth")) {
    queries.truth = open_named(invocation, "truth", source, [&](const io::Source& named, bool is_own) {
      return is_own ? table.claim(named.selection)
                    : io::open_keys(named, options, invocation.console(), false);
    });
  } else if (auto labels = table.labels()) {
    queries.truth.push_back(std::move(*labels));
  }
  queries.points = table.values();
  return queries;
}

/// A whole HDF5 file that is laid out like the data's has the true answers where that has the labels.
Queries open_array_of_queries(const Invocation& invocation, const io::Source& source, io::ReadOptions options,
                              const std::vector<std::string>& label_selection) {
  Queries queries;
  if (invocation.arguments().has("truth")) {
    queries.truth = open_named(invocation, "truth", source, options);
  } else if (!label_selection.empty() && source.selection.empty() && io::hdf5::is_hdf5_file(source.path) &&
             std::ranges::count(io::hdf5::open_datasets(source, {}, false), label_selection.front(),
                                &io::hdf5::Dataset::name) > 0) {
    options.claimed = label_selection;
    queries.truth = io::open_keys({source.path, label_selection}, options, invocation.console(), true);
  }
  queries.points = io::open_array(source, options, invocation.console());
  return queries;
}

void add_queries(const Invocation& invocation, const io::Source& source, const io::Schema& schema,
                 const std::vector<std::string>& label_selection, KnnInput& input) {
  io::ReadOptions options = read_options(invocation.arguments());
  options.ignore.clear();
  Queries queries = io::holds_arrays(source)
                        ? open_array_of_queries(invocation, source, options, label_selection)
                        : open_table_of_queries(invocation, source, options, schema);
  if (queries.points->description().shape == io::Shape{schema.width})  // one query
    queries.points = io::merged(std::move(queries.points), {0, 0});
  input.queries = as_points(std::move(queries.points));
  const io::Array::Description& asked = input.queries->description();
  if (asked.shape[1] != schema.width) {
    throw bad_input("the rows of {} have {}, and those of {} have {}; select the same columns of both",
                    asked.label, counted(asked.shape[1], "coordinate"), schema.label, schema.width);
  }
  if (!queries.truth.empty())
    input.truth = one_for_each_row(std::move(queries.truth), "truth", asked, asked.shape[0]);
}

}  // namespace

KnnInput KnnInput::open(const Invocation& invocation, const std::string& label_option) {
  const Arguments& arguments = invocation.arguments();
  const std::vector<std::string>& operands = arguments.operands();
  if (operands.empty() || operands.size() > 2)
    throw wrong_usage("knn takes the data and perhaps the queries, not {} sources; see --help",
                      operands.size());
  const auto row_choice = RowChoice::read(arguments);
  io::ReadOptions options = read_options(arguments);
  const auto phase = invocation.world().timings().during(Phase::read);

  KnnInput input;
  io::Source source = invocation.input(operands.front());
  std::optional<io::Source> query_source;
  if (operands.size() == 2) {
    query_source = invocation.input(operands.back());
  } else if (const auto metric = ann_benchmarks_metric(source)) {
    invocation.console().notice(fmt::format("{}: searching train for the rows of test", source.path));
    input.declared_metric = *metric;
    query_source = {source.path, {"test"}};
    source.selection = {"train"};
  }

  std::vector<io::KeyArray> labels;
  std::vector<io::KeyArray> own_truth;
  if (!label_option.empty()) labels = open_named(invocation, label_option, source, options);
  const std::vector<std::string> label_selection = options.claimed;
  if (!query_source && arguments.has("truth")) own_truth = open_named(invocation, "truth", source, options);
  io::ArrayPointer stored = io::open_array(source, options, invocation.console());
  io::Schema schema{stored->description().label, 0, stored->description().origin};
  input.data = as_points(std::move(stored));
  io::Array::Description data = input.data->description();
  data.row_axis = 0;
  schema.width = data.shape[1];

  const Range rows = row_choice.value_or(RowChoice{}).within(data);
  const auto of_rows = [&](std::vector<io::KeyArray> keys, const std::string& option) {
    io::KeyArray chosen = one_for_each_row(std::move(keys), option, data, data.shape[0]);
    chosen.array = io::sliced(std::move(chosen.array), 0, rows);
    return chosen;
  };
  input.data = io::sliced(std::move(input.data), 0, rows);
  if (!labels.empty()) {
    if (!label_selection.empty()) schema.labels = labels.front().array->description().origin;
    schema.labels_are_text = labels.front().texts.has_value();
    input.labels = of_rows(std::move(labels), label_option);
  }
  if (!own_truth.empty()) input.truth = of_rows(std::move(own_truth), "truth");
  if (query_source) add_queries(invocation, *query_source, schema, label_selection, input);
  return input;
}

}  // namespace rankwise::cli
