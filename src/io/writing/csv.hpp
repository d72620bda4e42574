// Cells of CSV output.
#pragma once

#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <string>
#include <string_view>
#include <type_traits>

namespace rankwise::io {

/// Whether a spreadsheet would run it.
inline bool is_formula(std::string_view text) {
  return !text.empty() && std::string_view("=+-@\t\r").find(text.front()) != std::string_view::npos;
}

/// Quoted where RFC 4180 asks for it. A formula gets a leading "'".
inline void append_cell(std::string& csv, std::string_view text) {
  const auto is_special = [](char letter) {
    return letter == ',' || letter == '"' || letter == '\r' || letter == '\n';
  };
  const bool needs_quotes =
      std::ranges::any_of(text, is_special) || text.starts_with(' ') || text.ends_with(' ');
  if (needs_quotes) csv += '"';
  if (is_formula(text)) csv += '\'';
  if (!needs_quotes) return void(csv += text);
  for (const char letter : text) csv.append(letter == '"' ? 2 : 1, letter);
  csv += '"';
}

/// The shortest text that reads back as `number`, and nothing for NaN.
template <class Number>
requires std::is_arithmetic_v<Number>
void append_cell(std::string& csv, Number number) {
  std::array<char, 32> digits;
  if (!std::isnan(number))
    csv.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), number) - digits.data());
}

template <class T>
std::string csv_cell(const T& value) {
  std::string cell;
  append_cell(cell, value);
  return cell;
}

/// Whether some cell of CSV text starts as a formula does that got its "'".
inline bool has_shielded_cell(std::string_view text) {
  for (size_t at = text.find('\''); at != std::string_view::npos; at = text.find('\'', at + 1)) {
    const bool starts_cell = at == 0 || text.substr(at - 1, 1).find_first_of(",\n\"") == 0;
    if (starts_cell && is_formula(text.substr(at + 1))) return true;
  }
  return false;
}

}  // namespace rankwise::io
