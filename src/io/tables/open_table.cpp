#include "src/io/tables/open_table.hpp"

#include "src/io/arrays/array_views.hpp"
#include "src/io/arrow/arrow_io.hpp"
#include "src/io/sources/joined_array.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/compound_rows.hpp"
#include "src/io/tables/converted_table.hpp"
#include "src/io/tables/data_frame.hpp"
#include "src/io/tables/decimal_mark.hpp"
#include "src/io/tables/header.hpp"
#include "src/io/tables/joined_table.hpp"
#include "src/io/text/survey_ahead.hpp"
#include "src/io/text/text_table.hpp"

namespace rankwise::io {
namespace {

bool is_digits(const std::string& text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string::npos;
}

TablePointer open_file_table(const Source& source, const ReadOptions& options, const Logger& logger,
                             const Table::Conventions& conventions) {
  const SourceKind kind = kind_of(source);
  if (kind == SourceKind::text) return open_text_table(source, options, logger, conventions);
  if (kind == SourceKind::arrow)
    throw bad_input("{} is Parquet or Arrow, and the pattern's first file is not", source.path);
  if (kind == SourceKind::converted_table)
    return stored_table(contents_of_converted_table(source.path, options), source, options, conventions);
  if (kind == SourceKind::one_array || kind == SourceKind::converted_graph)
    throw bad_input("{} holds no table", source.path);
  if (const auto rows = find_compound_rows(*DatasetFile::open(source.path), source))
    return stored_table((rows->is_frame ? contents_of_data_frame : contents_of_compound_rows)(
                            source.path, rows->dataset, options),
                        {source.path, rows->columns}, options, conventions);
  return stored_table(contents_of_datasets(source, options), source, options, conventions);
}

/// The decimal mark that one file has shown, if `table` has numbers that it would settle.
std::optional<char> decimal_of_others(const Table& table, const std::vector<TablePointer>& all) {
  ColumnProfile whole;
  for (int64_t column = 0; column < table.columns(); ++column) whole.merge(table.profile(column));
  if (whole.doubtful_points + whole.doubtful_commas == 0) return std::nullopt;
  whole.words = {};
  for (const TablePointer& other : all) {
    const std::optional<char> mark = other->reader_of(0).decimal();
    if (mark && !proves_decimal({&whole, 1}, mark == '.' ? ',' : '.')) return mark;
  }
  return std::nullopt;
}

TablePointer open_pattern(const Source& source, ReadOptions options, const Logger& logger,
                          Table::Conventions conventions) {
  conventions.reads_columns = false;  // of each file on its own
  const std::vector<Source> files = source.files();
  if (std::ranges::all_of(files, [](const Source& file) { return kind_of(file) == SourceKind::text; }))
    survey_ahead(files, options, conventions);
  std::vector<TablePointer> tables;
  for (const Source& file : files) {
    tables.push_back(open_file_table(file, options, tables.empty() ? logger : logger.quietly(), conventions));
    if (!tables.front()->form().names_are_commented) options.header = tables.front()->has_header();
  }
  for (size_t file = 0; file < files.size() && !options.decimal; ++file) {
    ReadOptions settled = options;
    settled.decimal = decimal_of_others(*tables[file], tables);
    settled.decimal_is_inferred = true;
    if (settled.decimal) tables[file] = open_file_table(files[file], settled, logger.quietly(), conventions);
  }
  tell_of_natural_order(source, logger);
  TablePointer joined = join_tables(source, options, std::move(tables));
  logger.notice(fmt::format("{}: {} in {}", source.path, counted(joined->rows(), "row"),
                            counted(std::ssize(source.matches), "file")));
  return joined;
}

}  // namespace

TablePointer open_table(const Source& source, const ReadOptions& options, const Logger& logger,
                        const Table::Conventions& conventions) {
  TablePointer table = kind_of(source) == SourceKind::arrow ? open_arrow_table(source, options, logger)
                       : source.is_pattern() ? open_pattern(source, options, logger, conventions)
                                             : open_file_table(source, options, logger, conventions);
  if (table->rows() == 0) throw bad_input("{} holds a header and no data", source.path);
  table->apply_types(options);
  return table;
}

TablePointer open_value_table(const Source& source, const ReadOptions& options, const Logger& logger,
                              bool reads_columns) {
  TablePointer opened =
      open_table(source, options, logger, {.is_header = header_among_words, .reads_columns = reads_columns});
  const Table& table = *opened;
  if (table.form().has_title && table.form().delimiter == ',' && !options.delimiter && table.columns() == 2 &&
      std::ranges::all_of(table.first_record().cells, is_digits) && table.profile(0).all_integers &&
      table.profile(1).all_integers) {
    throw table.error_at(
        table.first_record().line,
        "this could be one column with decimal commas, or two columns; say --decimal , or --delimiter ,");
  }
  const auto has_numbers = [&](int64_t column) {
    return column > 0 && table.profile(column).holds_numbers();
  };
  if (options.lacks_rows && table.form().total_line > 0 &&
      std::ranges::any_of(table.all_columns(), has_numbers)) {
    const int64_t rows = table.rows() + std::ssize(table.empty_rows());
    throw table.error_at(
        table.form().total_line,
        "this row looks like the total of the others; {}, or give --rows 0:{} to keep it",
        source.is_pattern() ? "delete it" : fmt::format("give --rows 0:{} to leave it out", rows - 1), rows);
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

ArrayPointer table_array(const Table& table, const std::vector<int64_t>& columns, bool squeeze,
                         Holding holding) {
  table.require_numbers(columns);
  if (!std::ranges::all_of(columns, [&](int64_t column) { return table.profile(column).all_integers; }))
    table.refuse_rounding(columns);
  ArrayPointer array =
      with_empty_rows(table, table.read_columns(columns, std::vector<bool>(columns.size()), holding).array);
  return squeeze && columns.size() == 1 ? without_last_axis(std::move(array)) : std::move(array);
}

}  // namespace rankwise::io
