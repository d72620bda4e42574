#include "src/io/tables/header.hpp"

#include <algorithm>

namespace rankwise::io {
namespace {

/// The cells of the first record that stand above columns of numbers.
struct AboveNumbers {
  std::vector<int64_t> columns;  ///< Those with a number there.
  std::vector<Cell> numbers;
  int64_t names = 0;
  int64_t above_text = 0;  ///< Filled cells above the other columns.

  explicit AboveNumbers(const Table& table) {
    for (int64_t column = 0; column < table.columns(); ++column) {
      const std::string& text = table.first_record().cells[column];
      const Cell cell = table.read(text);
      if (heads_values(text, table.profile(column), table.reader_of(0))) {
        ++names;
      } else if (cell.is_number() && table.profile(column).numbers > 0) {
        columns.push_back(column);
        numbers.push_back(cell);
      } else if (cell.is_text()) {
        ++above_text;
      }
    }
  }

  /// The common difference, if they are two or more plain integers that have one.
  std::optional<int64_t> step() const {
    const auto is_plain = [](const Cell& cell) {
      return cell.kind == Cell::Kind::integer && !cell.is_odd_integer && !cell.leading_zero &&
             cell.integer >= 0;
    };
    if (numbers.size() < 2 || !std::ranges::all_of(numbers, is_plain)) return std::nullopt;
    const int64_t step = numbers[1].integer - numbers[0].integer;
    const auto differs = [&](const Cell& a, const Cell& b) { return b.integer - a.integer != step; };
    return std::ranges::adjacent_find(numbers, differs) == numbers.end() ? std::optional(step) : std::nullopt;
  }

  bool rise() const {
    return std::ranges::adjacent_find(numbers, std::greater_equal(), &Cell::real) == numbers.end();
  }
};

bool is_year(const Cell& cell) {
  return cell.is_number() && is_exact_integer(cell.real) && cell.real >= 1700 && cell.real <= 2200;
}

/// Unless the row below has years too.
bool are_years(const Table& table, const AboveNumbers& above) {
  const std::vector<std::string>& second = table.second_record();
  const auto is_year_below = [&](int64_t column) {
    return column < std::ssize(second) && is_year(table.read(second[column]));
  };
  const auto step = above.step();
  const bool is_run =
      above.numbers.size() > 2 ? above.rise() || (step && *step < 0) : step && std::abs(*step) == 1;
  return is_run && std::ranges::all_of(above.numbers, is_year) &&
         !std::ranges::all_of(above.columns, is_year_below);
}

/// As pandas names columns that have no names. Above fractions, any count stands out.
bool are_positions(const Table& table, const AboveNumbers& above) {
  if (const ColumnProfile& below = table.profile(0);
      table.first_record().cells == std::vector<std::string>{"0"})
    return below.numbers > 1 && below.decimal_points.count == below.numbers;
  if (above.step() != 1) return false;
  const std::vector<std::string>& second = table.second_record();
  const auto is_real_below = [&](int64_t column) {
    return column < std::ssize(second) && table.read(second[column]).kind == Cell::Kind::real;
  };
  return std::ranges::all_of(above.columns, is_real_below) ||
         (above.numbers.front().integer == 0 &&
          (above.numbers.size() > 2 || table.first_record().cells.front() == "0"));
}

}  // namespace

HeaderVerdict judge_header(const Table& table, const ReadOptions& options,
                           const Table::Conventions& conventions, bool has_names_above) {
  const auto names_a_cell = [&](const std::string& item) {
    return !parse_integer(item) && table.find_name(item);
  };
  for (const auto* items :
       {&table.selection(), &options.ignore, &options.claimed, &options.as_text, &options.as_numbers}) {
    if (std::ranges::any_of(*items, names_a_cell)) return {true, true};
  }
  const AboveNumbers above(table);
  if (auto known = conventions.is_header ? conventions.is_header(table) : std::nullopt) {
    known->is_certain = known->is_header && above.names > 0;
    return *known;
  }

  const std::vector<std::string>& cells = table.first_record().cells;
  const bool has_corner = cells.front().empty() && table.profile(0).missing_texts == 0;
  const bool has_years = are_years(table, above);
  if (above.names > 0) {
    // Such as "nm,400,410,420", where the numbers are names too.
    const bool are_labels =
        has_years || has_corner ||
        (above.step() == 1 && (above.numbers.front().integer == 0 || above.numbers.size() > 2)) ||
        std::ranges::all_of(above.numbers, is_year) ||
        (above.numbers.size() > 1 && above.rise() && above.columns.front() >= above.names + above.above_text);
    if (above.names + above.above_text > std::ssize(above.numbers) || are_labels) return {true, true};
    return {true, false, "this has both words and numbers above columns of numbers"};
  }
  if (has_corner &&
      (has_years || (cells.size() > 1 && cells[1] == "0" && (cells.size() == 2 || above.step() == 1))))
    return {true, true};
  if (has_years) return {false, false, "these years could name the columns"};
  if (!has_names_above && are_positions(table, above))
    return {false, false, "these numbers count up, and could name the columns"};
  return {};
}

std::optional<HeaderVerdict> header_among_words(const Table& table) {
  bool comes_again = false;
  for (int64_t column = 0; column < table.columns(); ++column) {
    const ColumnProfile& profile = table.profile(column);
    if (profile.holds_numbers() || profile.holds_booleans() || !profile.is_text()) return std::nullopt;
    comes_again = comes_again || profile.repeats_first ||
                  (profile.numbers > 0 && table.read(table.first_record().cells[column]).is_number());
  }
  return HeaderVerdict{table.rows() >= 2 && !comes_again};
}

}  // namespace rankwise::io
