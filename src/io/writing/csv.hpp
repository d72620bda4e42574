// Cells of CSV output.
#pragma once

#include <fmt/format.h>

#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>

namespace rankwise::io {

/// Quoted where RFC 4180 asks for it. Text that a spreadsheet would run as a formula gets a leading "'".
inline std::string csv_cell(const std::string& text) {
  const bool is_formula = text.find_first_of("=+-@\t\r") == 0;
  const bool needs_quotes =
      text.find_first_of(",\"\r\n") != std::string::npos || text.starts_with(' ') || text.ends_with(' ');
  std::string cell = is_formula ? "'" : "";
  for (const char letter : text) cell.append(letter == '"' ? 2 : 1, letter);
  return needs_quotes ? '"' + cell + '"' : cell;
}

/// Whether some cell of CSV text starts as those do that got one.
inline bool has_shielded_cell(std::string_view text) {
  for (size_t at = text.find('\''); at != std::string_view::npos; at = text.find('\'', at + 1)) {
    const bool starts_cell = at == 0 || text.substr(at - 1, 1).find_first_of(",\n\"") == 0;
    if (starts_cell && text.substr(at + 1, 1).find_first_of("=+-@\t\r") == 0) return true;
  }
  return false;
}

/// The shortest text that reads back as `number`, and nothing for NaN.
template <class Number>
requires std::is_arithmetic_v<Number> std::string csv_cell(Number number) {
  return std::isnan(number) ? "" : fmt::to_string(number);
}

}  // namespace rankwise::io
