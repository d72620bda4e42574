#include "src/io/query_table.hpp"

#include <fmt/format.h>

#include "src/io/table_array.hpp"

namespace rankwise::io {
namespace {

std::vector<std::string> names_not_in(const Table& table, const TableOrigin& origin) {
  std::vector<std::string> absent = origin.names;
  std::erase_if(absent, [&](const std::string& name) { return name.empty() || table.find_name(name); });
  return absent;
}

/// A first line that is no query counts too. Taken for a header, it gets a better message.
bool starts_with_names(const Table& table, const Schema& schema) {
  const TableOrigin origin = schema.values.value_or(TableOrigin{});
  if (schema.has_names() && names_not_in(table, origin).empty()) return true;
  const std::vector<std::string>& cells = table.first_record().cells;
  const auto is_number = [&](const std::string& cell) { return table.read(cell).is_number(); };
  const auto is_word = [&](const std::string& cell) { return table.read(cell).is_word(); };
  if (std::ranges::any_of(cells, is_number) || std::ranges::none_of(cells, is_word)) return false;
  if (schema.texts.empty()) return true;
  const auto is_only_a_name = [&](const std::string& cell) {
    const auto has_it = [&](const auto& column) { return std::ranges::count(column.second, cell) > 0; };
    return is_word(cell) && (std::ranges::count(origin.names, cell) > 0 || cell == schema.label_name()) &&
           std::ranges::none_of(schema.texts, has_it);
  };
  return std::ranges::any_of(cells, is_only_a_name) ||
         (std::ssize(schema.texts) < schema.width && std::ranges::all_of(cells, is_word));
}

void warn_of_skipped_rows(const Table& table, int64_t skipped_lines, const Console& console) {
  for (Records records(table.file().text, table.delimiter(), "#%");
       records.next() && records.line() <= skipped_lines;) {
    const auto is_number = [&](std::string_view cell) { return table.read(cell).is_number(); };
    if (records.width() != table.columns() || std::ranges::none_of(records.cells(), is_number)) continue;
    return console.warning(fmt::format("{}, line {} could be a query, and --skip-rows passes over it",
                                       table.file().path, records.line()));
  }
}

Table open_query_table(const TextFile& file, const Source& source, const ReadOptions& options,
                       const Console& console, const Schema& schema) {
  Table table(file, source, options, console,
              {[&](const Table& own) { return starts_with_names(own, schema); }, {}});
  const auto& [cells, line] = table.first_record();
  const auto is_number = [&](const std::string& cell) { return table.read(cell).is_number(); };
  if (table.has_header() && !options.header && file.declared.empty() &&
      std::ranges::all_of(cells, is_number)) {
    console.warning(fmt::format("{}, line {} holds the names of the data's columns, and so is no query",
                                file.path, line));
  }
  const bool could_be_one_column = schema.width == 1 && table.columns() == 2 && table.delimiter() == ',' &&
                                   table.profile(0).all_integers && table.profile(1).all_integers &&
                                   is_number(cells[1]);
  if (could_be_one_column && !options.delimiter && schema.values && schema.values->has_decimal_commas) {
    throw file.error_at(line,
                        "this could be a decimal comma, as in {}, or two columns; say --decimal , or end "
                        "the lines with ';'",
                        schema.label);
  }
  if (file.declared.empty()) warn_of_skipped_rows(table, options.skip_rows, console);
  return table;
}

}  // namespace

QueryTable::QueryTable(const Source& source, const ReadOptions& options, const Console& console,
                       const Schema& schema)
    : schema_(schema),
      has_selection_(!source.selection.empty()),
      ignore_(options.ignore),
      console_(console),
      file_(TextFile::load(source.path)),
      table_(open_query_table(file_, source, options, console, schema_)) {}

std::vector<KeyArray> QueryTable::claim(const std::vector<std::string>& selection) {
  claimed_ = table_.find_columns(selection);
  std::vector<KeyArray> keys;
  keys.reserve(claimed_.size());
  for (const int64_t column : claimed_)
    keys.push_back(column_keys(table_, column, console_, schema_.labels_are_text));
  return keys;
}

QueryTable::Match QueryTable::match_by_name(const std::vector<int64_t>& columns) const {
  const TableOrigin origin = schema_.values.value_or(TableOrigin{});
  const std::vector<std::string> absent = names_not_in(table_, origin);
  if (!absent.empty() && !has_selection_) {
    throw file_.error_at(table_.first_record().line,
                         "there is no column {} as in {}; to go by position, select {} as in {}:{}",
                         excerpt(absent.front()), schema_.label, counted(schema_.width, "column"), file_.path,
                         schema_.width == 1 ? "0" : fmt::format("0-{}", schema_.width - 1));
  }
  Match named{{}, table_.find_name(schema_.label_name())};
  for (size_t index = 0; absent.empty() && index < origin.names.size(); ++index) {
    const std::string& name = origin.names[index];
    const bool is_in_place = origin.positions[index] < table_.columns() &&
                             table_.first_record().cells[origin.positions[index]] == name;
    if (!is_in_place && name.empty()) {
      throw bad_input(
          "{}: column {} has no name, and so no match in {}; leave it out of the data with --ignore {}",
          schema_.label, origin.positions[index], file_.path, origin.positions[index]);
    }
    named.values.push_back(is_in_place ? origin.positions[index] : table_.find_name(name).value_or(0));
  }
  if (has_selection_ && !std::ranges::is_permutation(named.values, columns)) named.values = columns;
  return named;
}

QueryTable::Match QueryTable::match() const {
  std::vector<int64_t> columns = table_.selected();
  std::vector<int64_t> whole = table_.all_columns();
  for (const int64_t ignored : table_.find_columns(ignore_)) {
    std::erase(columns, ignored);
    std::erase(whole, ignored);
  }
  if (!has_selection_) {
    for (const int64_t claimed : claimed_) std::erase(columns, claimed);
  }
  if (table_.has_header() && schema_.has_names()) return match_by_name(columns);

  const int64_t count = std::ssize(columns);
  const TableOrigin origin = schema_.values.value_or(TableOrigin{});
  const int64_t label = schema_.labels && origin.width > 0 ? schema_.labels->positions.front() : -1;
  const bool is_whole = std::ssize(whole) == origin.width;
  Match found{columns, is_whole && label >= 0 ? std::optional(whole[label]) : std::nullopt};
  const bool lacks_label = label >= 0 && count == origin.width - 1;
  if (has_selection_ || count == schema_.width || !(is_whole || lacks_label)) return found;

  found.is_in_doubt = !is_whole && count == schema_.width + 1;
  found.values.clear();
  for (const int64_t position : origin.positions)
    found.values.push_back(is_whole ? whole[position] : columns[position - (position > label ? 1 : 0)]);
  return found;
}

Features QueryTable::values() const {
  const Match found = match();
  const std::vector<int64_t>& columns = found.values;
  if (std::ssize(columns) != schema_.width) {
    throw bad_input("the rows of {} have {}, and those of {} have {}; select the same columns of both",
                    file_.path, counted(std::ssize(columns), "value"), schema_.label, schema_.width);
  }
  const std::string used = fmt::format("{}: using {}: {}", file_.path, counted(schema_.width, "column"),
                                       table_.list_names(columns));
  if (found.is_in_doubt) {
    console_.warning(used + "; if the table has only the values and a label, select the values");
  } else {
    console_.notice(used);
  }
  return table_features(
      table_, columns, [&](int64_t index) { return schema_.texts.contains(index); }, console_);
}

std::optional<KeyArray> QueryTable::labels() const {
  const Match found = match();
  if (!found.label || *found.label >= table_.columns() || std::ranges::count(found.values, *found.label) > 0)
    return std::nullopt;
  return column_keys(table_, *found.label, console_, schema_.labels_are_text);
}

}  // namespace rankwise::io
