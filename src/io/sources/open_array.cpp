#include "src/io/sources/open_array.hpp"

#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/npy.hpp"
#include "src/io/arrays/picked_columns.hpp"
#include "src/io/arrays/vector_files.hpp"
#include "src/io/datasets/dataset_array.hpp"
#include "src/io/sources/ensemble.hpp"
#include "src/io/sources/key_arrays.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/identifiers.hpp"
#include "src/io/tables/open_table.hpp"

namespace rankwise::io {
namespace {

/// Without a selection, text is left out of `columns`, but for those that are `wanted`. `open` gets the rest.
template <class Open>
auto open_usable_columns(const Table& table, const std::vector<int64_t>& columns,
                         const std::vector<int64_t>& wanted, const Logger& logger, Open open) {
  std::vector<int64_t> used;
  std::vector<int64_t> text;
  for (const int64_t column : columns) {
    const ColumnProfile& profile = table.profile(column);
    const bool may_go = table.selection().empty() && std::ranges::count(wanted, column) == 0;
    if (may_go && !profile.leading_zeros) table.refuse_stray_words(column);
    (may_go && profile.is_text() ? text : used).push_back(column);
  }
  const auto is_blank = [&](int64_t column) { return table.profile(column).empty == table.rows(); };
  if (!text.empty() && std::ranges::all_of(used, is_blank)) used.clear();
  if (used.empty()) {
    table.require_numbers(text);
    throw bad_input(
        "{} has only text, such as codes with leading zeros; select a column to take it as numbers",
        table.path());
  }

  auto opened = open(used);
  logger.notice(fmt::format("{}: using {}: {}", table.path(), counted(std::ssize(used), "column"),
                            table.list_names(used)));
  if (!text.empty())
    logger.notice(fmt::format("{}: left out as text: {}", table.path(), table.list_names(text)));
  return opened;
}

ArrayPointer numbers_of_table(const Table& table, const std::vector<int64_t>& columns, const Logger& logger) {
  return open_usable_columns(table, columns, {}, logger, [&](const std::vector<int64_t>& used) {
    return table_array(table, used, true, table.holding_of_values());
  });
}

Coordinates with_categories(const Table& table, const std::vector<int64_t>& used,
                            const std::vector<int64_t>& named, const Logger& logger) {
  if (const std::vector<int64_t> unused = without(named, used); !unused.empty())
    throw bad_input("{}: --categorical names columns that are not used: {}", table.path(),
                    table.list_names(unused));
  std::vector<int64_t> places;
  const auto is_text = [&](int64_t place) {
    if (std::ranges::count(named, used[place]) == 0) return false;
    places.push_back(place);
    const ColumnProfile& profile = table.profile(used[place]);
    return !profile.is_named_numbers && (profile.needs_text() || merging_spellings(table, used[place]));
  };
  Features features = table_features(table, used, is_text, logger);
  return {std::move(features), places};
}

/// Selected columns, of which some are text and become its codes. Null if none is.
ArrayPointer codes_of_table(const Table& table, const std::vector<int64_t>& columns) {
  std::vector<bool> as_text;
  std::vector<int64_t> numbers;
  for (const int64_t column : columns) {
    // Whether "trace" among numbers is a value or a gap, the user must say.
    if (!table.profile(column).leading_zeros) table.refuse_stray_words(column);
    as_text.push_back(table.profile(column).needs_text());
    if (!as_text.back()) numbers.push_back(column);
  }
  if (numbers.size() == columns.size()) return nullptr;
  table.require_numbers(numbers);
  if (!std::ranges::all_of(numbers, [&](int64_t column) { return table.profile(column).all_integers; }))
    table.refuse_rounding(numbers);
  ArrayPointer array =
      with_empty_rows(table, table.read_columns(columns, as_text, table.holding_of_values()).array);
  Array::Description description = array->description();
  if (description.type.is_integer()) description.marker = missing_value<int64_t>();
  array = redescribed(std::move(array), std::move(description));
  return columns.size() == 1 ? without_last_axis(std::move(array)) : std::move(array);
}

ArrayPointer numbers_of_datasets(const Source& source, const ReadOptions& options) {
  const auto file = DatasetFile::open(source.path);
  if (source.selection.empty()) {
    std::vector<std::string> others = options.ignore;
    std::ranges::copy_if(options.claimed, std::back_inserter(others),
                         [&](const std::string& name) { return file->find(name) != nullptr; });
    return dataset_array(*file->choose_one({}, others), options);
  }
  std::vector<ArrayPointer> arrays;
  for (const DatasetPointer& dataset : file->choose(source.selection, options.ignore))
    arrays.push_back(dataset_array(*dataset, options));
  return arrays.size() == 1 ? std::move(arrays.front()) : side_by_side(source.path, std::move(arrays));
}

ArrayPointer open_file_array(const Source& source, const ReadOptions& options) {
  const SourceKind kind = kind_of(source);
  if (is_table(kind)) throw bad_input("{} is a table, and the pattern's first file is none", source.path);
  if (kind != SourceKind::one_array) return numbers_of_datasets(source, options);
  if (!source.selection.empty() || !options.ignore.empty()) {
    throw bad_input(
        "{} holds one array, without datasets or named columns to choose from; keys and labels need a file "
        "of their own",
        source.path);
  }
  return is_vector_file(source) ? open_vectors(source, options) : open_npy(source, options);
}

}  // namespace

Coordinates open_coordinates(const Source& source, const ReadOptions& options, const Logger& logger,
                             const std::vector<std::string>& categorical) {
  if (!is_table(kind_of(source)))
    return {categorical.empty() ? Features{open_array(source, options, logger)}
                                : array_features(source, options, logger)};
  const TablePointer opened = open_value_table(source, options, logger);
  const Table& table = *opened;
  const std::vector<int64_t> named = table.find_columns(categorical);
  const std::vector<int64_t> columns =
      without_identifiers(table, unclaimed_columns(table, options), named, logger);
  for (const int64_t column : without(columns, named)) {
    const ColumnProfile& profile = table.profile(column);
    if (!table.selection().empty() && profile.words && profile.numbers == 0 && profile.booleans == 0 &&
        !profile.leading_zeros) {
      throw bad_input("{}: column {} holds text, such as {}; give --categorical {}, or leave it out",
                      table.path(), table.name(column), profile.words.quoted(), as_typed(table.name(column)));
    }
    if (table.selection().empty() && profile.is_text() && profile.leading_zeros &&
        !profile.is_declared_text && profile.words.count < profile.numbers) {
      throw bad_input(
          "{0}: column {1} has leading zeros, as codes do; give --numbers {2} to use it, or --text {2} to "
          "leave it out",
          table.path(), table.name(column), as_typed(table.name(column)));
    }
  }
  if (!named.empty()) {
    return open_usable_columns(table, columns, named, logger, [&](const std::vector<int64_t>& used) {
      return with_categories(table, used, named, logger);
    });
  }
  ArrayPointer array = numbers_of_table(table, columns, logger);
  if (const auto& origin = array->description().origin) table.refuse_rounding(origin->positions);
  return {{std::move(array)}};
}

ArrayPointer open_array(const Source& source, const ReadOptions& options, const Logger& logger) {
  const SourceKind kind = kind_of(source);
  if (is_table(kind)) {
    if (options.stacks_files) throw bad_input("--across files stacks arrays, and {} is a table", source.path);
    const TablePointer table = open_value_table(source, options, logger);
    const std::vector<int64_t> columns = unclaimed_columns(*table, options);
    ArrayPointer codes =
        options.counts_texts && !table->selection().empty() ? codes_of_table(*table, columns) : nullptr;
    return codes ? std::move(codes) : numbers_of_table(*table, columns, logger);
  }
  if (options.counts_texts && kind == SourceKind::datasets && source.selection.size() == 1 &&
      DatasetFile::open(source.first_file().path)->choose_one(source.selection)->holds_text())
    return open_dataset(source, source.selection.front(), options).array;
  if (!source.is_pattern() && !options.stacks_files) return open_file_array(source, options);

  std::vector<Source> files = source.files();
  if (kind == SourceKind::datasets && source.selection.empty()) {
    const std::string only = open_file_array(files.front(), options)->description().name;
    for (Source& file : files) file.selection = {only};
  }

  const int64_t count = std::ssize(files);
  OpenFile open = [files = std::move(files), options](int64_t file) {
    return open_file_array(files[file], options);
  };
  if (options.stacks_files) {
    logger.notice(fmt::format("{}: an ensemble of {}", source.path, counted(count, "file")));
    return ensemble_array(source, open, options);
  }
  ArrayPointer array = joined_array(source.path, count, std::move(open), options.pairs_by_position,
                                    options.period.value_or(Period()));
  const Array::Description& joined = array->description();
  const Axis& rows = joined.axes[joined.row_axis];
  const bool goes_by_time = rows.is_time && rows.coordinate && !options.pairs_by_position;
  if (!goes_by_time) tell_of_natural_order(source, logger);
  logger.notice(fmt::format("{}: {} in {}{}", source.path, counted(joined.shape[joined.row_axis], "row"),
                            counted(count, "file"), goes_by_time ? ", in the order of their times" : ""));
  return array;
}

}  // namespace rankwise::io
