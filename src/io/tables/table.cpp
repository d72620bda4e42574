#include "src/io/tables/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace rankwise::io {

bool Table::is_first_record_header(const ReadOptions& options, const Conventions& conventions) const {
  const auto names_a_cell = [&](const std::string& item) { return !parse_integer(item) && find_name(item); };
  if (std::ranges::any_of(selection_, names_a_cell) || std::ranges::any_of(options.ignore, names_a_cell) ||
      std::ranges::any_of(options.claimed, names_a_cell))
    return true;
  const std::optional<bool> known = conventions.is_header ? conventions.is_header(*this) : std::nullopt;
  return known.value_or(has_word_above_numbers(first_.cells, profiles_, reader_));
}

void Table::for_each_row(const std::vector<int64_t>& columns, const RowVisitor& visit) const {
  for (int64_t part = 0; part < parts(); ++part) visit_rows(part, columns, visit);
}

std::string Table::name(int64_t column) const {
  return has_header() && !first_.cells[column].empty() ? first_.cells[column] : std::to_string(column);
}

std::string Table::list_names(const std::vector<int64_t>& columns) const {
  constexpr size_t most_shown = 20;
  std::vector<std::string> names(std::min(columns.size(), most_shown));
  for (size_t index = 0; index < names.size(); ++index) names[index] = name(columns[index]);
  if (columns.size() > most_shown) names.push_back(fmt::format("and {} more", columns.size() - most_shown));
  return fmt::format("{}", fmt::join(names, ", "));
}

std::vector<std::string> Table::declared_values(int64_t column) const {
  if (!declared_.contains(column)) return {};
  std::vector<std::string> values = declared_.at(column);
  std::erase_if(values, [&](const std::string& value) { return read(value).is_missing_text(); });
  return values;
}

std::optional<int64_t> Table::find_name(const std::string& name) const {
  const auto& cells = first_.cells;
  if (name.empty()) return std::nullopt;
  for (int64_t column = column_of_name_.empty() ? 0 : std::ssize(cells); column < std::ssize(cells);
       ++column) {
    if (const auto [known, is_new] = column_of_name_.emplace(cells[column], column); !is_new)
      known->second = -1;
  }
  auto found = column_of_name_.find(name);
  if (found == column_of_name_.end()) {
    const auto alike =
        std::ranges::find_if(cells, [&](const auto& cell) { return same_but_for_case(cell, name); });
    if (alike == cells.end())
      return !name_prefix_.empty() && name.starts_with(name_prefix_)
                 ? find_name(name.substr(name_prefix_.size()))
                 : std::nullopt;
    found = column_of_name_.find(*alike);
  }
  if (found->second < 0)
    throw error_at(first_.line, "several columns are named {}; select by position", excerpt(name));
  return found->second;
}

std::vector<int64_t> Table::selected() const {
  return selection_.empty() ? all_columns() : find_columns(selection_);
}

std::vector<int64_t> Table::all_columns() const {
  std::vector<int64_t> all(columns());
  std::iota(all.begin(), all.end(), 0);
  return all;
}

std::vector<int64_t> Table::find_columns(const std::vector<std::string>& selection) const {
  std::vector<int64_t> chosen;
  const auto choose = [&](int64_t first, int64_t last, const std::string& item) {
    if (first < 0 || last < first || last >= columns()) {
      throw bad_input("{} has no column {}; its columns are 0-{}{}", path_, item, columns() - 1,
                      std::ranges::count(first_.cells, item) > 0
                          ? ", unless --header yes makes its first line their names"
                          : "");
    }
    for (int64_t column = first; column <= last; ++column) chosen.push_back(column);
  };
  for (const std::string& item : selection) {
    if (const auto named = has_header() ? find_name(item) : std::nullopt) {
      choose(*named, *named, item);
    } else if (const auto interval = columns_by_position(item, columns())) {
      choose(interval->first, interval->second, item);
    } else {
      const auto shown = std::span(first_.cells).first(std::min<int64_t>(columns(), 30));
      throw bad_input("{} has no column {}; {} {}", path_, excerpt(item),
                      form_.delimiter == 0 && has_header() ? "it has" : "its first line is",
                      fmt::join(shown, ", "));
    }
  }
  return chosen;
}

void Table::require_numbers(const std::vector<int64_t>& columns) const {
  Sighting commas;
  Sighting points;
  int64_t could_be_thousands = 0;
  for (const int64_t column : columns) {
    const ColumnProfile& found = profiles_[column];
    if (found.words) {
      const bool has_comma = found.words.text().find(',') != std::string::npos;
      throw error_at(found.words.line, "{} in column {} is not a number; {}", found.words.quoted(),
                     name(column),
                     has_comma ? "say with --decimal whether the decimal mark is ',' or '.'"
                               : "correct it, or name it with --missing");
    }
    if (found.is_declared_text && found.numbers + found.missing_texts + found.not_a_number.count == 0)
      throw bad_input("{}: column {} holds text, and numbers are needed", path_, name(column));
    commas.merge(found.decimal_commas);
    points.merge(found.decimal_points);
    could_be_thousands += found.could_be_thousands;
  }
  if (commas && points) {
    throw error_at(commas.line,
                   "{} has a comma, but {} ({}) a point; say with --decimal which is the decimal mark",
                   commas.quoted(), points.quoted(), place(points.line));
  }
  if (commas && commas.count == could_be_thousands) {
    throw error_at(commas.line, "{} could hold a decimal comma or thousands; say --decimal , or --decimal .",
                   commas.quoted());
  }
}

void Table::require_spelling(int64_t column) const {
  const ColumnProfile& found = profile(column);
  if (!stores_as_numbers({column}) || (found.all_integers && !found.odd_integers && !found.not_a_number))
    return;
  throw bad_input(
      "{}: column {} is stored as numbers, and is needed as text, as it was spelt; read the original, or "
      "convert a graph with --format edges",
      path_, name(column));
}

bool has_word_above_numbers(std::span<const std::string> cells, std::span<const ColumnProfile> columns,
                            const CellReader& reader) {
  for (size_t column = 0; column < std::min(cells.size(), columns.size()); ++column) {
    if (columns[column].holds_numbers() && reader.read(cells[column]).is_word()) return true;
  }
  return false;
}

std::vector<int64_t> without(std::vector<int64_t> columns, std::vector<int64_t> others) {
  std::ranges::sort(others);
  std::erase_if(columns, [&](int64_t column) { return std::ranges::binary_search(others, column); });
  return columns;
}

std::optional<std::pair<int64_t, int64_t>> columns_by_position(const std::string& item, int64_t columns) {
  const auto position = item == "first" ? 0 : item == "last" ? columns - 1 : parse_integer(item);
  return position ? std::pair(*position, *position) : parse_interval(item);
}

}  // namespace rankwise::io
