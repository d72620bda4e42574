#include "src/io/tables/query_table.hpp"

#include <fmt/ranges.h>

#include "src/io/sources/source_kind.hpp"
#include "src/io/tables/open_table.hpp"
#include "src/io/text/table_layout.hpp"

namespace rankwise::io {
namespace {

/// A cell that is exactly one name does not also stand for another in a different case.
std::vector<std::string> names_not_in(const Table& table, const TableOrigin& origin) {
  std::vector<std::string> absent = origin.names;
  std::erase_if(absent, [&](const std::string& name) {
    const std::optional<int64_t> column = table.find_name(name);
    if (!column) return name.empty();
    const std::string& cell = table.first_record().cells[*column];
    return cell == name || std::ranges::count(origin.names, cell) == 0;
  });
  return absent;
}

/// A first line that cannot be a query counts too. Taken for a header, it gets a better message.
bool starts_with_names(const Table& table, const Schema& schema) {
  const TableOrigin origin = schema.values.value_or(TableOrigin{});
  if (schema.has_names() && names_not_in(table, origin).empty()) return true;
  std::span cells(table.first_record().cells);
  while (cells.size() > 2 && cells.front().empty()) cells = cells.subspan(1);  // Row numbers have no name.
  if (cells.size() > 1 && cells.back().empty()) cells = cells.first(cells.size() - 1);
  const auto is_strange_word = [&](const std::string& cell) {
    const auto has_it = [&](const auto& column) { return std::ranges::count(column.second, cell) > 0; };
    return table.read(cell).is_word() && std::ranges::none_of(schema.texts, has_it);
  };
  const auto is_name = [&](const std::string& cell) {
    return is_strange_word(cell) &&
           (std::ranges::count(origin.names, cell) > 0 || cell == schema.label_name());
  };
  const auto is_number = [&](const std::string& cell) { return table.read(cell).is_number(); };
  return (std::ranges::none_of(cells, is_number) && std::ranges::any_of(cells, is_name)) ||
         (std::ssize(schema.texts) < schema.width && std::ranges::all_of(cells, is_strange_word));
}

/// Numbers are left to the rules of all tables, which know the names that pandas gives.
std::optional<HeaderVerdict> query_header(const Table& table, const Schema& schema) {
  if (starts_with_names(table, schema)) return HeaderVerdict{true};
  const auto is_word = [&](const std::string& cell) {
    return !cell.empty() && !table.read(cell).is_number();
  };
  if (table.rows() > 0 && std::ranges::none_of(table.first_record().cells, is_word)) return std::nullopt;
  return HeaderVerdict{};
}

/// Those of the data's table, of that without its label, and of the values alone.
std::vector<int64_t> usual_widths(const Schema& schema) {
  const int64_t whole = schema.values ? schema.values->width : 0;
  return {whole, schema.labels ? whole - 1 : 0, schema.width};
}

/// One column of texts such as "New York" is not cut at its spaces.
ReadOptions with_delimiter(ReadOptions options, const Source& source, const Schema& schema) {
  const auto has_space = [](const std::string& text) { return text.find(' ') != std::string::npos; };
  if (!options.delimiter && schema.width == 1 && !schema.texts.empty() &&
      std::ranges::any_of(schema.texts.begin()->second, has_space) && kind_of(source) == SourceKind::text &&
      find_layout(options.text_file(source.first_file().path), options, {}).dialect.delimiter == ' ')
    options.delimiter = '\t';
  return options;
}

TablePointer open_query_table(const Source& source, const ReadOptions& options, const Logger& logger,
                              const Schema& schema) {
  TablePointer opened =
      open_table(source, with_delimiter(options, source, schema), logger,
                 {[&](const Table& own) { return query_header(own, schema); }, {}, usual_widths(schema)});
  const Table& table = *opened;
  const bool is_plain_text = table.form().delimiter != 0;
  const auto& [cells, line] = table.first_record();
  const auto is_number = [&](const std::string& cell) { return table.read(cell).is_number(); };
  if (table.has_header() && !options.header && is_plain_text && std::ranges::all_of(cells, is_number)) {
    logger.notice(
        fmt::format("{} holds the names of the data's columns, and so is no query", table.place(line)));
  }
  const bool could_be_one_column = schema.width == 1 && table.columns() == 2 &&
                                   table.form().delimiter == ',' && table.profile(0).all_integers &&
                                   table.profile(1).all_integers && is_number(cells[1]);
  if (could_be_one_column && !options.delimiter && schema.values && schema.values->has_decimal_commas) {
    throw table.error_at(line,
                         "this could be a decimal comma, as in {}, or two columns; say --decimal , or end "
                         "the lines with ';'",
                         schema.label);
  }
  if (const int64_t at_end = table.form().empty_rows - std::ssize(table.empty_rows()); at_end > 0)
    logger.notice(fmt::format("{}: dropped {} of empty cells before the first query or after the last",
                              table.path(), counted(at_end, "row")));
  return opened;
}

}  // namespace

int64_t row_among_skipped_lines(const Source& source, const ReadOptions& options) {
  if (options.skip_rows == 0 || kind_of(source) != SourceKind::text) return 0;
  const TextFile file = options.text_file(source.first_file().path);
  const TableLayout layout = find_layout(file, options, {});
  const CellReader reader(options, layout.dialect.delimiter);
  const auto is_number = [&](std::string_view cell) { return reader.read(cell).is_number(); };
  for (Records records(file, layout.dialect); records.next() && records.line() <= options.skip_rows;) {
    if (records.width() == std::ssize(layout.first.cells) && std::ranges::any_of(records.cells(), is_number))
      return records.line();
  }
  return 0;
}

QueryTable::QueryTable(const Source& source, const ReadOptions& options, const Logger& logger,
                       const Schema& schema)
    : schema_(schema),

      ignore_(options.ignore),
      logger_(logger),
      opened_(open_query_table(source, options, logger, schema_)) {}

std::vector<KeyArray> QueryTable::claim(const std::vector<std::string>& selection) {
  claimed_ = table_.find_columns(selection);
  std::vector<KeyArray> keys;
  keys.reserve(claimed_.size());
  for (const int64_t column : claimed_) keys.push_back(column_keys(table_, column, logger_, label_type()));
  return keys;
}

QueryTable::Match QueryTable::match_by_name(const std::vector<int64_t>& columns) const {
  TableOrigin origin = schema_.values.value_or(TableOrigin{});
  for (std::string& name : schema_.are_synonyms ? std::span(origin.names) : std::span<std::string>()) {
    const auto& cells = table_.first_record().cells;
    const auto is_synonym = std::bind_front(schema_.are_synonyms, name);
    if (!table_.find_name(name) && std::ranges::count_if(cells, is_synonym) == 1)
      name = *std::ranges::find_if(cells, is_synonym);
  }
  const std::vector<std::string> absent = names_not_in(table_, origin);
  if (!absent.empty() && !has_selection_) {
    throw table_.error_at(table_.first_record().line,
                          "there is no column {} as in {}; to go by position, select {} as in {}:{}",
                          excerpt(absent.front()), schema_.label, counted(schema_.width, "column"),
                          table_.path(), schema_.width == 1 ? "0" : fmt::format("0-{}", schema_.width - 1));
  }
  Match named{{}, table_.find_name(schema_.label_name())};
  for (size_t index = 0; absent.empty() && index < origin.names.size(); ++index) {
    const std::string& name = origin.names[index];
    const bool is_in_place = origin.positions[index] < table_.columns() &&
                             table_.first_record().cells[origin.positions[index]] == name;
    if (!is_in_place && name.empty()) {
      throw bad_input(
          "{}: column {} has no name, and so no match in {}; leave it out of the data with --ignore {}",
          schema_.label, origin.positions[index], table_.path(), origin.positions[index]);
    }
    named.values.push_back(is_in_place ? origin.positions[index] : table_.find_name(name).value_or(0));
  }
  if (has_selection_ && !std::ranges::is_permutation(named.values, columns)) named.values = columns;
  return named;
}

std::optional<QueryTable::Match> QueryTable::match_as_laid_out(std::vector<int64_t> columns, bool has_label,
                                                               const std::vector<int64_t>& usable) const {
  const TableOrigin origin = schema_.values.value_or(TableOrigin{});
  const int64_t label = schema_.labels ? schema_.labels->positions.front() : -1;
  if (origin.width == 0 || std::ssize(columns) != origin.width - (has_label ? 0 : 1) ||
      (!has_label && label < 0))
    return std::nullopt;
  if (!has_label) columns.insert(columns.begin() + label, -1);
  Match found{{}, has_label && label >= 0 ? std::optional(columns[label]) : std::nullopt};
  for (const int64_t position : origin.positions) {
    if (!std::ranges::binary_search(usable, columns[position])) return std::nullopt;
    found.values.push_back(columns[position]);
  }
  return found;
}

QueryTable::Match QueryTable::or_with_label(Match laid_out, const std::vector<int64_t>& usable) const {
  const std::vector<int64_t> positions = schema_.values.value_or(TableOrigin{}).positions;
  const int64_t label = schema_.labels ? schema_.labels->positions.front() : 0;
  const int64_t place = std::ranges::count_if(positions, [&](int64_t position) { return position < label; });
  Match labelled{without_axis(usable, place), usable[place]};
  const auto suits = [&](const Match& match) {
    for (int64_t index = 0; index < schema_.width; ++index) {
      const ColumnProfile& profile = table_.profile(match.values[index]);
      if (profile.words && !schema_.texts.contains(index)) return false;
    }
    return !match.label || schema_.labels_are_text || !table_.profile(*match.label).words;
  };
  if (labelled.values == laid_out.values || !suits(labelled)) return laid_out;
  if (!suits(laid_out)) return labelled;
  throw bad_input(
      "{0} could have the columns of {1} without the label, or only its values and the label; select "
      "the values, as {0}:{2} or {0}:{3}",
      table_.path(), schema_.label, fmt::join(laid_out.values, ","), fmt::join(labelled.values, ","));
}

QueryTable::Match QueryTable::match() const {
  const std::vector<int64_t> all = table_.all_columns();
  const std::vector<int64_t> not_ignored = without(table_.selected(), table_.find_columns(ignore_));
  const std::vector<int64_t> usable = has_selection_ ? not_ignored : without(not_ignored, claimed_);
  if (table_.has_header() && schema_.has_names() &&
      (table_.has_written_header() || names_not_in(table_, schema_.values.value_or(TableOrigin{})).empty()))
    return match_by_name(usable);
  if (has_selection_) return {usable, match_as_laid_out(all, true, all).value_or(Match{}).label};

  for (const bool has_label : {true, false}) {
    for (const std::vector<int64_t>& columns : {all, not_ignored, usable}) {
      std::optional<Match> found = match_as_laid_out(columns, has_label, usable);
      if (!found) continue;
      return !has_label && std::ssize(usable) == schema_.width + 1 ? or_with_label(*found, usable) : *found;
    }
  }
  const bool has_row_numbers = table_.has_header() && table_.first_record().cells.front().empty();
  return {has_row_numbers ? without(usable, {0}) : usable};
}

Features QueryTable::values() const {
  const Match found = match();
  const std::vector<int64_t>& columns = found.values;
  if (std::ssize(columns) != schema_.width) {
    throw bad_input("the rows of {} have {}, and those of {} have {}; select the same columns of both",
                    table_.path(), counted(std::ssize(columns), "value"), schema_.label, schema_.width);
  }
  const std::string used = fmt::format("{}: using {}: {}", table_.path(), counted(schema_.width, "column"),
                                       table_.list_names(columns));
  const int64_t last = table_.columns() - 1;
  if (!table_.has_header() && !has_selection_ && table_.profile(last).empty == table_.rows() &&
      std::ranges::count(columns, last) > 0 && std::ranges::count(usual_widths(schema_), last) > 0) {
    throw bad_input(
        "{0}: the last column is empty, and could be missing values or a delimiter at the end of each "
        "line; select the values, as in {0}:{1}",
        table_.path(), fmt::join(columns, ","));
  }
  logger_.notice(used);
  return table_features(
      table_, columns, [&](int64_t index) { return schema_.texts.contains(index); }, logger_);
}

std::optional<KeyArray> QueryTable::labels() const {
  const Match found = match();
  if (!found.label || *found.label >= table_.columns() || std::ranges::count(found.values, *found.label) > 0)
    return std::nullopt;
  return column_keys(table_, *found.label, logger_, label_type());
}

}  // namespace rankwise::io
