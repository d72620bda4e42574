#include "src/io/open_array.hpp"

#include <fmt/format.h>

#include "src/io/array_views.hpp"
#include "src/io/hdf5_array.hpp"
#include "src/io/npy.hpp"
#include "src/io/numbers.hpp"
#include "src/io/table_array.hpp"
#include "src/io/vector_files.hpp"

namespace rankwise::io {
namespace {

/// Where no column holds numbers, names are what does not come again.
std::optional<bool> header_among_words(const Table& table) {
  for (int64_t column = 0; column < table.columns(); ++column) {
    if (table.profile(column).holds_numbers() || !table.profile(column).words) return std::nullopt;
  }
  bool comes_again = false;
  table.for_each_row([&](int64_t /*line*/, auto cells) {
    for (int64_t column = 0; column < table.columns(); ++column)
      comes_again = comes_again || cells[column] == table.first_record().cells[column];
  });
  return table.rows() >= 2 && !comes_again;
}

bool is_digits(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

/// As years do, or the names that pandas gives to columns.
bool counts_up_above_reals(const Table& table) {
  int64_t last = table.columns() - 1;
  if (table.first_record().cells.front() == "0" && is_text(table.profile(last))) --last;
  if (last < 1 || table.profile(last).all_integers) return false;
  const auto before = parse_integer(table.first_record().cells[last - 1]);
  const auto after = parse_integer(table.first_record().cells[last]);
  return before && after && *after > *before && *after - 1 == *before;
}

ArrayPointer open_text(const Source& source, const ReadOptions& options, const Console& console) {
  const TextFile file = TextFile::load(source.path);
  const Table table = open_table(file, source, options, console);
  std::vector<int64_t> used;
  std::vector<int64_t> text;
  for (const int64_t column : unclaimed_columns(table, source, options))
    (source.selection.empty() && is_text(table.profile(column)) ? text : used).push_back(column);
  if (used.empty()) {
    std::ranges::stable_sort(text, std::greater(),
                             [&](int64_t column) { return may_be_meant_as_numbers(table.profile(column)); });
    table.require_numbers(text);
    throw bad_input(
        "{} has only text, such as codes with leading zeros; select a column to take it as numbers",
        file.path);
  }

  ArrayPointer array = table_array(table, used, true);
  console.notice(fmt::format("{}: using {}: {}", file.path, counted(std::ssize(used), "column"),
                             table.list_names(used)));
  if (!text.empty())
    console.notice(fmt::format("{}: left out as text: {}", file.path, table.list_names(text)));
  for (const int64_t column : text) {
    const ColumnProfile& profile = table.profile(column);
    if (!may_be_meant_as_numbers(profile)) continue;
    console.warning(
        fmt::format("{}, line {}: column {} is left out for {} such as {}; see --missing and --decimal",
                    file.path, profile.words.line, table.name(column), counted(profile.words.count, "word"),
                    excerpt(profile.words.text)));
  }
  return array;
}

ArrayPointer open_hdf5(const Source& source, const ReadOptions& options) {
  if (source.selection.empty()) {
    std::vector<std::string> others = options.ignore;
    others.insert(others.end(), options.claimed.begin(), options.claimed.end());
    return hdf5_array(hdf5::open_dataset(source, others), options);
  }
  std::vector<hdf5::Dataset> datasets = hdf5::open_datasets(source, options.ignore, false);
  std::vector<ArrayPointer> arrays;
  arrays.reserve(datasets.size());
  for (hdf5::Dataset& dataset : datasets) arrays.push_back(hdf5_array(std::move(dataset), options));
  return arrays.size() == 1 ? std::move(arrays.front()) : side_by_side(source.path, std::move(arrays));
}

}  // namespace

bool holds_one_array(const Source& source) { return source.extension() == ".npy" || is_vector_file(source); }

bool holds_arrays(const Source& source) {
  const std::string extension = source.extension();
  if (holds_one_array(source) || hdf5::is_hdf5_file(source.path)) return true;
  if (extension == ".h5" || extension == ".hdf5" || extension == ".nc")
    throw bad_input("{} is not a readable HDF5 or netCDF-4 file", source.path);
  if (extension == ".npz")
    throw bad_input("{} is a zip archive; unzip it, and name a .npy file from it", source.path);
  return false;
}

Table open_table(const TextFile& file, const Source& source, const ReadOptions& options,
                 const Console& console) {
  Table table(file, source, options, console, {header_among_words, {}});
  if (table.has_title() && table.delimiter() == ',' && !options.delimiter && table.columns() == 2 &&
      std::ranges::all_of(table.first_record().cells, is_digits) && table.profile(0).all_integers &&
      table.profile(1).all_integers) {
    throw file.error_at(
        table.first_record().line,
        "this could be one column with decimal commas, or two columns; say --decimal , or --delimiter ,");
  }
  if (!options.header && !table.has_header() && counts_up_above_reals(table)) {
    console.warning(
        fmt::format("{}, line {} is taken as data; give --header yes if it names the columns, or --header no",
                    file.path, table.first_record().line));
  }
  return table;
}

std::vector<int64_t> chosen_columns(const Table& table, const ReadOptions& options) {
  std::vector<int64_t> columns = table.selected();
  for (const int64_t ignored : table.find_columns(options.ignore)) std::erase(columns, ignored);
  if (columns.empty()) throw bad_input("{}: the options leave no column for values", table.file().path);
  return columns;
}

std::vector<int64_t> unclaimed_columns(const Table& table, const Source& source, const ReadOptions& options) {
  std::vector<int64_t> columns = chosen_columns(table, options);
  for (const int64_t claimed : table.find_columns(options.claimed)) {
    if (source.selection.empty()) std::erase(columns, claimed);
  }
  if (columns.empty()) throw bad_input("{} has no column of values besides the keys or labels", source.path);
  return columns;
}

bool is_text(const ColumnProfile& column) {
  return (column.words && !column.holds_numbers()) || column.leading_zeros || column.is_declared_text;
}

bool may_be_meant_as_numbers(const ColumnProfile& column) {
  const std::string& word = column.words.text;
  return column.words && !column.is_declared_text &&
         (column.words.count < column.numbers ||
          (word.find(',') != std::string::npos &&
           word.find_first_not_of("0123456789.,+- ") == std::string::npos));
}

ArrayPointer open_array(const Source& source, const ReadOptions& options, const Console& console) {
  if (!holds_arrays(source)) return open_text(source, options, console);
  if (!holds_one_array(source)) return open_hdf5(source, options);
  if (!source.selection.empty() || !options.ignore.empty())
    throw bad_input(
        "{} holds one array, without datasets or named columns to choose from; keys and labels need a file "
        "of their own",
        source.path);
  return is_vector_file(source) ? open_vectors(source, options) : open_npy(source, options);
}

}  // namespace rankwise::io
