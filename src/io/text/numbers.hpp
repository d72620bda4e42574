// Numbers in text. A cell is a number only if all of it is.
#pragma once

#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string_view>

namespace rankwise::io {

/// None for a value outside the range of T.
template <class T>
std::optional<T> parse_number(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && text[1] != '-') text.remove_prefix(1);
  T value{};
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() ? std::optional(value) : std::nullopt;
}

inline std::optional<int64_t> parse_integer(std::string_view text) { return parse_number<int64_t>(text); }
inline std::optional<double> parse_real(std::string_view text) { return parse_number<double>(text); }

/// Whether `value` is whole, and too small to have been rounded from a neighbouring integer.
inline bool is_exact_integer(double value) { return value == std::trunc(value) && std::fabs(value) < 0x1p53; }

/// "3-7" as its two ends. Either may be negative.
inline std::optional<std::pair<int64_t, int64_t>> parse_interval(std::string_view text) {
  const size_t dash = text.find('-', 1);
  if (dash == std::string_view::npos) return std::nullopt;
  const auto first = parse_integer(text.substr(0, dash));
  const auto last = parse_integer(text.substr(dash + 1));
  return first && last ? std::optional(std::pair(*first, *last)) : std::nullopt;
}

}  // namespace rankwise::io
