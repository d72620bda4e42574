#include "src/io/tables/open_table.hpp"

#include "src/io/array_views.hpp"
#include "src/io/source_kind.hpp"
#include "src/io/tables/compound_rows.hpp"
#include "src/io/tables/converted_table.hpp"
#include "src/io/tables/joined_table.hpp"
#include "src/io/text/text_table.hpp"

namespace rankwise::io {
namespace {

/// Where no column holds numbers, names are what does not come again.
std::optional<bool> header_among_words(const Table& table) {
  bool comes_again = false;
  for (int64_t column = 0; column < table.columns(); ++column) {
    const ColumnProfile& profile = table.profile(column);
    if (profile.holds_numbers() || !profile.words) return std::nullopt;
    comes_again = comes_again || profile.repeats_first;
  }
  return table.rows() >= 2 && !comes_again;
}

bool is_digits(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

/// As years do, or the names that pandas gives to columns.
bool counts_up_above_reals(const Table& table) {
  int64_t last = table.columns() - 1;
  if (table.first_record().cells.front() == "0" && table.profile(last).is_text()) --last;
  if (last < 1 || table.profile(last).all_integers) return false;
  const auto before = parse_integer(table.first_record().cells[last - 1]);
  const auto after = parse_integer(table.first_record().cells[last]);
  return before && after && *after > *before && *after - 1 == *before;
}

TablePointer open_file_table(const Source& source, const ReadOptions& options, const Console& console,
                             const Table::Conventions& conventions) {
  const SourceKind kind = kind_of(source);
  if (kind == SourceKind::text) return open_text_table(source, options, console, conventions);
  if (kind == SourceKind::converted_table)
    return stored_table(contents_of_converted_table(source.path, options), source, options, conventions);
  if (kind == SourceKind::one_array || kind == SourceKind::converted_graph)
    throw bad_input("{} holds no table", source.path);
  if (const auto rows = find_compound_rows(*DatasetFile::open(source.path), source))
    return stored_table(contents_of_compound_rows(source.path, rows->dataset, options),
                        {source.path, rows->columns}, options, conventions);
  return stored_table(contents_of_datasets(source, options), source, options, conventions);
}

TablePointer open_pattern(const Source& source, ReadOptions options, const Console& console,
                          Table::Conventions conventions) {
  conventions.reads_columns = false;  // of each file on its own
  std::vector<TablePointer> tables;
  for (const Source& file : source.files()) {
    tables.push_back(
        open_file_table(file, options, tables.empty() ? console : console.quietly(), conventions));
    options.header = tables.front()->has_header();
  }
  TablePointer joined = join_tables(source, options, std::move(tables));
  console.notice(fmt::format("{}: {} in {}", source.path, counted(joined->rows(), "row"),
                             counted(std::ssize(source.matches), "file")));
  return joined;
}

}  // namespace

TablePointer open_table(const Source& source, const ReadOptions& options, const Console& console,
                        const Table::Conventions& conventions) {
  TablePointer table = source.is_pattern() ? open_pattern(source, options, console, conventions)
                                           : open_file_table(source, options, console, conventions);
  if (table->rows() == 0) throw bad_input("{} holds a header and no data", source.path);
  return table;
}

TablePointer open_value_table(const Source& source, const ReadOptions& options, const Console& console,
                              bool reads_columns) {
  TablePointer opened =
      open_table(source, options, console, {.is_header = header_among_words, .reads_columns = reads_columns});
  const Table& table = *opened;
  if (table.form().has_title && table.form().delimiter == ',' && !options.delimiter && table.columns() == 2 &&
      std::ranges::all_of(table.first_record().cells, is_digits) && table.profile(0).all_integers &&
      table.profile(1).all_integers) {
    throw table.error_at(
        table.first_record().line,
        "this could be one column with decimal commas, or two columns; say --decimal , or --delimiter ,");
  }
  if (!table.form().header_is_certain && !table.has_header() && counts_up_above_reals(table)) {
    console.warning(
        fmt::format("{} is taken as data; give --header yes if it names the columns, or --header no",
                    table.place(table.first_record().line)));
  }
  return opened;
}

std::vector<int64_t> chosen_columns(const Table& table, const ReadOptions& options) {
  std::vector<int64_t> columns = without(table.selected(), table.find_columns(options.ignore));
  if (columns.empty()) throw bad_input("{}: the options leave no column for values", table.path());
  return columns;
}

std::vector<int64_t> unclaimed_columns(const Table& table, const ReadOptions& options) {
  std::vector<int64_t> columns = chosen_columns(table, options);
  const std::vector<int64_t> claimed = table.find_columns(options.claimed);
  if (table.selection().empty()) columns = without(std::move(columns), claimed);
  if (columns.empty()) throw bad_input("{} has no column of values besides the keys or labels", table.path());
  return columns;
}

ArrayPointer table_array(const Table& table, const std::vector<int64_t>& columns, bool squeeze) {
  table.require_numbers(columns);
  ArrayPointer array = table.read_columns(columns, std::vector<bool>(columns.size())).array;
  return squeeze && columns.size() == 1 ? without_last_axis(std::move(array)) : std::move(array);
}

}  // namespace rankwise::io
