// Small things that all readers of text need.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace rankwise::io {

/// How many of the first bytes are valid UTF-8 without a NUL.
size_t utf8_length(std::string_view text);
/// Refuses other text, saying that it comes from `origin`.
void require_utf8(std::string_view text, const std::string& origin);

/// In any script.
bool same_but_for_case(std::string_view a, std::string_view b);

/// Text from the input in quotes, cut short if it is long.
std::string excerpt(std::string_view text);

/// The first text of some kind, and how many there are. Ranks can send it as it is.
struct Occurrences {
  int64_t count = 0;
  int64_t line = 0;
  std::array<char, 48> start{};  ///< Enough for an excerpt.

  explicit operator bool() const { return count > 0; }
  std::string_view text() const { return start.data(); }
  std::string quoted() const { return excerpt(text()); }

  [[gnu::always_inline]] void add(int64_t at_line, std::string_view cell, int64_t times = 1) {
    if (count == 0 || at_line < line) note_first(at_line, cell);
    count += times;
  }

  [[gnu::cold]] void note_first(int64_t at_line, std::string_view cell) {
    line = at_line;
    start[cell.copy(start.data(), start.size() - 1)] = '\0';
  }

  void merge(const Occurrences& other, int64_t lines_before = 0) {
    if (other) add(lines_before + other.line, other.text(), other.count);
  }
};

}  // namespace rankwise::io
