#include "src/io/query_table.hpp"

#include <fmt/format.h>

#include "src/io/table_array.hpp"

namespace rankwise::io {
namespace {

bool has_names(const std::optional<TableOrigin>& origin) { return origin && !origin->names.empty(); }

std::vector<std::string> names_not_in(const Table& table, const Schema& schema) {
  std::vector<std::string> absent =
      has_names(schema.values) ? schema.values->names : std::vector<std::string>();
  std::erase_if(absent, [&](const std::string& name) { return name.empty() || table.find_name(name); });
  return absent;
}

/// A first line of words alone is no query either. Taken for a header, it gets a better message.
Table open_query_table(const TextFile& file, const Source& source, ReadOptions options,
                       const Console& console, const Schema& schema) {
  if (has_names(schema.values) && source.selection.empty()) options.header.reset();
  options.ignore.clear();
  const auto is_header = [&](const Table& table) {
    const auto is_number = [&](const std::string& cell) { return table.read(cell).is_number(); };
    const auto is_word = [&](const std::string& cell) { return table.read(cell).is_word(); };
    const std::vector<std::string>& cells = table.first_record().cells;
    return (has_names(schema.values) && names_not_in(table, schema).empty()) ||
           (std::ranges::none_of(cells, is_number) && std::ranges::any_of(cells, is_word));
  };
  return {file, source, options, console, {is_header, {}}};
}

}  // namespace

QueryTable::QueryTable(const Source& source, const ReadOptions& options, const Console& console,
                       Schema schema)
    : schema_(std::move(schema)),
      has_selection_(!source.selection.empty()),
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

QueryTable::Match QueryTable::match() const {
  std::vector<int64_t> columns = table_.selected();
  if (!has_selection_) {
    for (const int64_t claimed : claimed_) std::erase(columns, claimed);
  }
  const int64_t count = std::ssize(columns);
  const TableOrigin origin = schema_.values.value_or(TableOrigin{});

  if (table_.has_header() && has_names(schema_.values)) {
    const std::vector<std::string> absent = names_not_in(table_, schema_);
    if (!absent.empty() && !has_selection_) {
      throw file_.error_at(table_.first_record().line,
                           "there is no column {} as in {}; to go by position, select {} as in {}:{}",
                           excerpt(absent.front()), schema_.label, counted(schema_.width, "column"),
                           file_.path, schema_.width == 1 ? "0" : fmt::format("0-{}", schema_.width - 1));
    }
    Match named;
    for (size_t index = 0; absent.empty() && index < origin.names.size(); ++index) {
      const std::string& name = origin.names[index];
      const bool is_in_place = origin.positions[index] < table_.columns() &&
                               table_.first_record().cells[origin.positions[index]] == name;
      if (!is_in_place && name.empty()) {
        throw bad_input("{}: column {} has no name, and so no match in {}; leave it out with --ignore {}",
                        schema_.label, origin.positions[index], file_.path, origin.positions[index]);
      }
      named.values.push_back(is_in_place ? origin.positions[index] : table_.find_name(name).value_or(0));
    }
    if (has_selection_ && !std::ranges::is_permutation(named.values, columns)) named.values = columns;
    if (has_names(schema_.labels)) named.label = table_.find_name(schema_.labels->names.front());
    return named;
  }

  const std::optional<int64_t> label =
      schema_.labels ? std::optional(schema_.labels->positions.front()) : std::nullopt;
  const bool is_whole = table_.columns() == origin.width;
  if (has_selection_ || count == schema_.width) return {columns, is_whole ? label : std::nullopt};
  if (is_whole) return {origin.positions, label};
  if (!label || count != origin.width - 1) return {columns};
  Match without_label;
  for (const int64_t position : origin.positions)
    without_label.values.push_back(columns[std::min(position - (position > *label ? 1 : 0), count - 1)]);
  return without_label;
}

ArrayPointer QueryTable::values() const {
  const std::vector<int64_t> columns = match().values;
  if (columns.empty()) throw bad_input("{} has no column of values besides the true answers", file_.path);
  return table_array(table_, columns);
}

std::optional<KeyArray> QueryTable::labels() const {
  const Match found = match();
  if (!found.label || *found.label >= table_.columns()) return std::nullopt;
  return column_keys(table_, *found.label, console_, schema_.labels_are_text);
}

}  // namespace rankwise::io
