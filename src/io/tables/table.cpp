#include "src/io/tables/table.hpp"
#include "src/io/tables/decimal_mark.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

namespace rankwise::io {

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

void Table::apply_types(const ReadOptions& options) {
  const auto columns_of = [&](const std::string& item) {
    const auto named = has_header() ? find_name(item) : std::nullopt;
    const auto [first, last] =
        named ? std::pair(*named, *named) : columns_by_position(item, columns()).value_or(std::pair(-1, -1));
    if (first < 0 || last < first || last >= columns()) return std::span<ColumnProfile>();
    options.use->typed_columns.insert(item);
    return std::span(profiles_).subspan(first, last - first + 1);
  };
  for (const std::string& item : options.as_text) {
    for (ColumnProfile& profile : columns_of(item)) profile.is_declared_text = profile.is_named_text = true;
  }
  for (const std::string& item : options.as_numbers) {
    for (ColumnProfile& profile : columns_of(item)) {
      if (profile.is_named_text)
        throw wrong_usage("--text and --numbers both name column {} of {}", item, path_);
      profile.is_named_numbers = true;
    }
  }
  // The word "Total" does not make text of a column if its row is left out.
  if (Occurrences& words = profiles_.front().words; words.count == 1 && words.line == form_.total_line &&
                                                    options.rows_end < rows() + std::ssize(empty_rows_))
    words = {};
}

void Table::refuse_stray_words(int64_t column, std::string_view other_remedy) const {
  const ColumnProfile& found = profile(column);
  if (!found.may_be_meant_as_numbers()) return;
  const std::string typed = as_typed(name(column));
  if (found.has_number_with_marks()) {
    throw error_at(
        found.words.line,
        "{0} in column {1} could be a number; say --decimal , or --decimal . to read it so, or else "
        "--text {2} or --ignore {2}",
        found.words.quoted(), name(column), typed);
  }
  throw error_at(
      found.words.line,
      "{0} in column {1} is not a number, as most of the column is; name such words with --missing, or "
      "give --text {2}{3} or --ignore {2}",
      found.words.quoted(), name(column), typed,
      other_remedy.empty() ? "" : fmt::format(", {} {}", other_remedy, typed));
}

void Table::refuse_rounding(const std::vector<int64_t>& columns) const {
  for (const int64_t column : columns) {
    const Occurrences& rounded = profile(column).rounded_integers;
    if (!rounded || rounds_integers_ || profile(column).is_named_numbers) continue;
    throw error_at(
        rounded.line,
        "{0} in column {1} would lose digits as float64, in which these columns are held; give "
        "--numbers {2} to round it{3}",
        rounded.text(), name(column), as_typed(name(column)),
        profile(column).all_integers ? ", or use that column apart from those with fractions" : "");
  }
}

void Table::require_readable(int64_t column) const {
  if (const std::string type = unread_type(column); !type.empty())
    throw bad_input(
        "{}: column {} is {}, and only numbers, text and times are read, not nested types; leave it out",
        path_, name(column), type);
}

void Table::require_numbers(const std::vector<int64_t>& columns) const {
  Occurrences commas;
  Occurrences points;
  for (const int64_t column : columns) {
    require_readable(column);
    const ColumnProfile& found = profiles_[column];
    if (found.words) {
      throw error_at(
          found.words.line, "{} in column {} is not a number; {}", found.words.quoted(), name(column),
          found.has_number_with_marks() ? "say with --decimal whether the decimal mark is ',' or '.'"
                                        : "correct it, or name it with --missing");
    }
    if (found.is_declared_text && found.values() + found.missing_texts + found.not_a_number.count == 0)
      throw bad_input("{}: column {} holds text, and numbers are needed", path_, name(column));
    commas.merge(found.decimal_commas);
    points.merge(found.decimal_points);
  }
  if (commas && points) {
    throw error_at(commas.line,
                   "{} has a comma, but {} ({}) a point; say with --decimal which is the decimal mark",
                   commas.quoted(), points.quoted(), place(points.line));
  }
  if (commas && !proves_decimal(profiles_, ',')) {
    throw error_at(commas.line, "{} could hold a decimal comma or thousands; say --decimal , or --decimal .",
                   commas.quoted());
  }
  if (points && are_points_in_doubt(profiles_, form_.delimiter)) {
    throw error_at(points.line, "{} could hold a decimal point or thousands; say --decimal . or --decimal ,",
                   points.quoted());
  }
}

void Table::require_spelling(int64_t column) const {
  const ColumnProfile& found = profile(column);
  if (!stores_as_numbers({column}) || found.is_named_text ||
      (found.all_integers && !found.odd_integers && !found.not_a_number))
    return;
  throw bad_input(
      "{}: column {} is stored as numbers, and is needed as text, as it was spelt; read the original, or "
      "convert a graph with --format edges",
      path_, name(column));
}

bool heads_values(const std::string& text, const ColumnProfile& column, const CellReader& reader) {
  const Cell cell = reader.read(text);
  // Programs write "NaT", and people call a column "nat".
  const bool is_name =
      (cell.is_word() && cell.grouping == 0) ||
      (cell.kind == Cell::Kind::null_word && text != "NaT" && same_but_for_case(text, "nat"));
  return column.holds_booleans() ? is_name
                                 : column.holds_numbers() && (is_name || cell.kind == Cell::Kind::boolean);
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
