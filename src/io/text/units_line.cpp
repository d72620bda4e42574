#include "src/io/text/units_line.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <set>

namespace rankwise::io {
namespace {

bool is_known_unit(const std::string& cell) {
  // Single letters count in their own case alone.
  constexpr std::string_view letters = "msghKCFWVAJNLl%$";
  constexpr std::string_view symbols =
      " mm cm km nm um ft in mi kg mg ug lb lbs oz ms ns us sec min hr hours minutes seconds days years yr "
      "hz khz "
      "mhz pa hpa kpa mpa bar mbar mb dbar psi psu kw mw kwh mwh mv kv ma kj kcal kn ml mol ppm ppb ppt rpm "
      "mph kph "
      "kt knots m2 m3 km2 ha db rad deg degc degf degree degrees celsius kelvin percent meters metres feet "
      "usd eur gbp utc count counts unit units \u20AC \u00A3 ";
  const std::string word = boost::to_lower_copy(cell);
  const auto has = [&](const char* part) { return word.find(part) != std::string::npos; };
  const bool is_bracketed =
      (word.starts_with('[') && word.ends_with(']')) || (word.starts_with('(') && word.ends_with(')'));
  const bool is_compound =
      word.find_first_not_of("0123456789/.,-: ") != std::string::npos && !word.starts_with('#') &&
      std::ranges::any_of(std::array{"/", "^", "\u00B0", "\u00B5", "\u03BC", "\u00B2", "\u00B3", "degrees_",
                                     "degree_", "s-1", "m-2", "m-3"},
                          has);
  return is_bracketed || is_compound || (cell.size() == 1 && letters.find(cell) != std::string_view::npos) ||
         (!has(" ") && symbols.find(' ' + word + ' ') != std::string_view::npos);
}

}  // namespace

bool is_units_line(std::span<const std::string> cells, std::span<const ColumnProfile> columns,
                   const CellReader& reader, bool must_know_them) {
  if (cells.size() != columns.size()) return false;
  std::set<std::string_view> above_numbers;
  int64_t known = 0;
  int64_t gaps = 0;
  int64_t texts = 0;  // that could be those of a row
  for (size_t column = 0; column < cells.size(); ++column) {
    const Cell cell = reader.read(cells[column]);
    const bool is_filled = cell.is_word() && cells[column] != "-";
    if (cell.has_value() || cell.grouping != 0) return false;
    if (!columns[column].holds_numbers()) {
      texts += is_filled && !is_known_unit(cells[column]) ? 1 : 0;
    } else if (is_filled) {
      above_numbers.insert(cells[column]);
      known += is_known_unit(cells[column]) ? 1 : 0;
    } else {
      ++gaps;
    }
  }
  // Single letters are also sizes, grades and vertices. The ends of edges have no units.
  const auto is_letter = [](std::string_view word) { return word.size() == 1; };
  const auto is_null = [&](const std::string& cell) {
    return cell.size() > 1 && !reader.read(cell).is_word();
  };
  if (std::ranges::all_of(above_numbers, is_letter) &&
      (std::ranges::any_of(cells, is_null) ||
       (must_know_them && std::ranges::count(cells, "") + std::ranges::count(cells, "-") < 2)))
    return false;
  if (known > 0)
    return texts == 0 || known > 1 ||
           std::ranges::all_of(above_numbers, [](auto word) { return word.size() > 1; });
  return !must_know_them && texts == 0 && gaps == 0 && above_numbers.size() > 1;
}

}  // namespace rankwise::io
