#include "src/cli/labelled_rows.hpp"

#include <fmt/ranges.h>

#include <numeric>
#include <set>

#include "src/io/arrays/array_views.hpp"
#include "src/io/coordinates/key_axes.hpp"
#include "src/io/datasets/dataset.hpp"
#include "src/io/sources/labels.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/query_table.hpp"

namespace rankwise::cli {
namespace {

ArrayPointer as_points(ArrayPointer array) {
  const Array::Description stored = array->description();
  if (volume(stored.shape) == 0) throw bad_input("{} holds no values", stored.label);
  if (stored.shape.empty()) array = io::flattened(std::move(array));
  const int64_t axes = std::ssize(array->description().shape);
  std::vector<int64_t> order(axes);
  std::iota(order.begin(), order.end(), 0);
  std::rotate(order.begin(), order.begin() + stored.row_axis, order.begin() + stored.row_axis + 1);
  array = io::merged(io::permuted(std::move(array), order), {1, axes});
  return holds_plain_halves(stored) ? std::move(array) : as_coordinates(std::move(array));
}

/// Each different measurement would become a class.
void refuse_fractions(const Invocation& invocation, const io::KeyArray& labels) {
  const Array::Description& description = labels.array->description();
  if (labels.texts || description.type.is_integer()) return;
  const std::vector<double> numbers = io::read_numbers(labels, 1);
  const auto fraction =
      std::ranges::find_if(numbers, [](double number) { return std::fabs(number - std::trunc(number)) > 0; });
  if (fraction == numbers.end()) return;
  throw bad_input(
      "{}: labels such as {} are fractions; give {}--text {} to make a class of each", description.label,
      *fraction,
      invocation.arguments().offers("target") ? "--target in place of --label to predict numbers, or " : "",
      io::as_typed(description.name));
}

struct StoredQueries {
  io::Features values;
  std::vector<io::KeyArray> truth = {};
};

StoredQueries open_table_of_queries(const Invocation& invocation, const io::Source& source,
                                    io::ReadOptions options, const io::Schema& schema) {
  options.claimed = io::split_list(invocation.arguments().text("truth").value_or(""));
  io::QueryTable table(source, options, invocation.logger(), schema);
  StoredQueries queries;
  if (invocation.arguments().has("truth")) {
    options.ignore.clear();
    options.of_keys =
        io::Holding::all_rows;  // For another file, whose ranks' rows are not those of the queries.
    queries.truth = open_named(invocation, "truth", source, [&](const io::Source& named, bool is_own) {
      return is_own ? table.claim(named.selection)
                    : io::open_keys(named, options, invocation.logger(), false);
    });
  } else if (auto labels = table.labels()) {
    queries.truth.push_back(std::move(*labels));
  }
  queries.values = table.values();
  return queries;
}

/// An HDF5 file that is laid out like the data's has the true answers where that has the labels.
StoredQueries open_array_of_queries(const Invocation& invocation, io::Source source, io::ReadOptions options,
                                    const io::Schema& schema) {
  std::vector<std::string> present;
  if (io::kind_of(source) != io::SourceKind::one_array) {
    for (const io::DatasetPointer& dataset :
         io::DatasetFile::open(source.first_file().path)->choose({}, {}, true))
      present.push_back(dataset->name);
  }
  const auto has = [&](const std::string& name) { return std::ranges::count(present, name) > 0; };
  const std::vector<std::string> names =
      schema.values ? schema.values->names : std::vector<std::string>{schema.dataset};
  const bool is_alike = source.selection.empty() || std::ranges::is_permutation(source.selection, names);
  if (is_alike && !names.empty() && std::ranges::all_of(names, has)) {
    source.selection = names;
    invocation.logger().notice(fmt::format("{}: using {}", source.path, fmt::join(names, ", ")));
  }

  StoredQueries queries;
  if (invocation.arguments().has("truth")) {
    queries.truth = open_named(invocation, "truth", source, options);
  } else if (is_alike && has(schema.label_name())) {
    options.claimed = {schema.label_name()};
    queries.truth = io::open_keys(source.selecting(options.claimed), options, invocation.logger(), true);
  }
  queries.values = io::array_features(source, options, invocation.logger());
  ArrayPointer& array = queries.values.array;
  if (array->description().shape == Shape{schema.width})
    array = io::merged(std::move(array), {0, 0});  // one query
  return queries;
}

}  // namespace

void LabelledRows::choose_rows(const std::optional<RowChoice>& choice) {
  Array::Description description = points->description();
  description.row_axis = 0;
  const Range rows = choice.value_or(RowChoice{}).within(description);
  points = io::sliced(std::move(points), 0, rows);
  if (labels) labels->array = io::sliced(std::move(labels->array), 0, rows);
  if (beside) beside->array = io::sliced(std::move(beside->array), 0, rows);
}

void LabelledRows::skip_empty_rows(const Logger& logger) {
  const Array::Description description = points->description();
  const Axis& axis = description.axes.front();
  if (axis.empty_rows.empty()) return;
  if (std::ssize(axis.empty_rows) == description.shape.front())
    throw bad_input("{}: the rows that are chosen are all empty", description.label);
  logger.notice(fmt::format("{}: passing over {} of empty cells, the first at row {}", description.label,
                            counted(std::ssize(axis.empty_rows), "row"), axis.empty_rows.front()));
  points = io::without_empty_rows(std::move(points), axis);
  if (labels) labels->array = io::without_empty_rows(std::move(labels->array), axis);
  if (beside) beside->array = io::without_empty_rows(std::move(beside->array), axis);
}

std::vector<int64_t> categorical_columns(const io::Schema& schema, const std::vector<std::string>& named,
                                         const std::vector<int64_t>& in_table) {
  std::set columns(in_table.begin(), in_table.end());
  for (const auto& [column, texts] : schema.texts) columns.insert(column);
  for (const std::string& item : in_table.empty() ? named : std::vector<std::string>()) {
    auto interval = io::columns_by_position(item, schema.width);
    for (int64_t column = 0; schema.has_names() && column < schema.width; ++column) {
      if (schema.name(column) == item) interval = {column, column};
    }
    if (!interval || interval->first < 0 || interval->second < interval->first ||
        interval->second >= schema.width)
      throw bad_input("{} has no column {}; its columns are 0-{}", schema.label, item, schema.width - 1);
    for (int64_t column = interval->first; column <= interval->second; ++column) columns.insert(column);
  }
  return {columns.begin(), columns.end()};
}

int64_t rows_with_empty(const Array::Description& points) {
  const Axis& axis = points.axes.front();
  return points.shape.front() + (axis.lacks_empty_rows ? std::ssize(axis.empty_rows) : 0);
}

io::KeyArray one_for_each_row(std::vector<io::KeyArray> keys, const std::string& option, const Array& points,
                              const io::ReadOptions& options) {
  if (keys.size() != 1) throw bad_input("--{} names {} columns, and takes one", option, keys.size());
  io::KeyArray labels = std::move(keys.front());
  if (labels.array->description().shape.size() == 1 && !options.pairs_by_position)
    labels.array =
        io::aligned(std::move(labels.array), 0, points.description(), points.description().axes.front());
  const Array::Description stored = labels.array->description();
  const int64_t rows = points.description().shape[0];
  if (volume(stored.shape) != rows || std::ranges::count(stored.shape, 1) + 1 < std::ssize(stored.shape)) {
    throw bad_input("{} has {} values and {} has {}; --{} needs one for each row", stored.label,
                    stored.shape.empty() ? "1" : fmt::to_string(fmt::join(stored.shape, " x ")),
                    points.description().label, counted(rows, "row"), option);
  }
  labels.array = io::flattened(std::move(labels.array));
  return labels;
}

std::vector<io::KeyArray> open_names(const Invocation& invocation, const std::string& option,
                                     const io::Source& source, io::ReadOptions& options,
                                     const std::vector<std::string>& features) {
  if (!invocation.arguments().has(option)) return {};
  const io::KeyType type =
      io::kind_of(source) == io::SourceKind::text ? io::KeyType::text : io::ReadOptions().key_type;
  return open_beside_values(invocation, option, type, source, options, features);
}

std::vector<io::KeyArray> open_beside_values(const Invocation& invocation, const std::string& option,
                                             io::KeyType type, const io::Source& source,
                                             io::ReadOptions& options,
                                             const std::vector<std::string>& features) {
  io::ReadOptions own = options;
  own.key_type = type;
  std::vector<io::KeyArray> keys = open_named(invocation, option, source, own);
  if (own.claimed.size() > options.claimed.size() &&
      std::ranges::count(features, keys.front().array->description().name) == 0)
    options.ignore.push_back(own.claimed.back());
  return keys;
}

TrainingRows TrainingRows::open(const Invocation& invocation, const io::Source& source,
                                io::ReadOptions options, const std::string& label_option,
                                const std::function<io::Features(const io::ReadOptions&)>& open_values) {
  const size_t claimed_before = options.claimed.size();
  std::vector<io::KeyArray> labels;
  if (label_option == "target") options.key_type = io::KeyType::numbers;
  if (!label_option.empty()) labels = open_named(invocation, label_option, source, options);
  const bool has_own_labels = options.claimed.size() > claimed_before;
  if (has_own_labels && !source.selection.empty()) options.ignore.push_back(options.claimed.back());

  io::Features values = open_values(options);
  const Array::Description stored = values.array->description();
  TrainingRows rows{{as_points(std::move(values.array)), {}}, {}};
  rows.schema = {stored.label, rows.points->description().shape[1], std::move(values.texts), stored.origin};
  rows.schema.missing = options.missing;
  rows.schema.decimal = options.decimal;
  if (!stored.origin && io::kind_of(source) != io::SourceKind::one_array) rows.schema.dataset = stored.name;

  if (labels.empty()) return rows;

  const Array::Description& label = labels.front().array->description();
  if (has_own_labels) rows.schema.labels = label.origin.value_or(TableOrigin{0, {0}, {label.name}});
  rows.schema.labels_are_text = labels.front().texts.has_value();
  rows.labels = one_for_each_row(std::move(labels), label_option, *rows.points, options);
  if (label_option == "label") refuse_fractions(invocation, *rows.labels);
  return rows;
}

LabelledRows open_queries(const Invocation& invocation, const io::Source& source, io::ReadOptions options,
                          const io::Schema& schema) {
  options.key_type = schema.labels_are_text ? io::KeyType::text : io::KeyType::numbers;
  options.lacks_rows = false;
  StoredQueries stored = !io::is_table(io::kind_of(source))
                             ? open_array_of_queries(invocation, source, options, schema)
                             : open_table_of_queries(invocation, source, options, schema);
  stored.values.array = as_points(std::move(stored.values.array));
  if (const Array::Description& asked = stored.values.array->description(); asked.shape[1] != schema.width) {
    throw bad_input("the rows of {} have {}, and those of {} have {}; select the same columns of both",
                    asked.label, counted(asked.shape[1], "value"), schema.label, schema.width);
  }
  LabelledRows queries{io::recoded(std::move(stored.values), schema.texts, invocation.logger()), {}};
  if (!stored.truth.empty())
    queries.labels = one_for_each_row(std::move(stored.truth), "truth", *queries.points, options);
  return queries;
}

void add_row_coordinate(io::FileLayout& layout, const std::string& name, const Array::Description& points) {
  const Axis& axis = points.axes.front();
  if (axis.coordinate)
    return layout.small.push_back({name, name, axis.coordinate->values, axis.coordinate->attributes});
  if (axis.first == 0) return;
  std::vector<int64_t> numbers(rows_with_empty(points));
  std::iota(numbers.begin(), numbers.end(), axis.first);
  layout.small.push_back({name, name, std::move(numbers)});
}

}  // namespace rankwise::cli
