// Half-open ranges of indices, and the rounding that cuts them into blocks.
#pragma once

#include <algorithm>
#include <vector>

#include "kernels/runtime/portable.hpp"

namespace rankwise {

/// Rounds toward +infinity for either sign of `value`; `divisor` is positive.
constexpr int64_t ceil_div(int64_t value, int64_t divisor) {
  return value / divisor + (value % divisor > 0 ? 1 : 0);
}

constexpr int64_t round_up(int64_t value, int64_t multiple) { return ceil_div(value, multiple) * multiple; }

struct Range {
  int64_t begin = 0;
  int64_t end = 0;

  constexpr int64_t size() const { return end - begin; }
  constexpr bool empty() const { return end == begin; }
  constexpr bool contains(int64_t index) const { return begin <= index && index < end; }
  constexpr Range shifted(int64_t by) const { return {begin + by, end + by}; }
  constexpr Range within(Range bounds) const {
    return {std::clamp(begin, bounds.begin, bounds.end), std::clamp(end, bounds.begin, bounds.end)};
  }
  bool operator==(const Range&) const = default;

  /// Consecutive pieces of at most `most` indices each.
  std::vector<Range> pieces(int64_t most) const {
    std::vector<Range> result;
    for (int64_t first = begin; first < end; first += most)
      result.push_back({first, std::min(first + most, end)});
    return result;
  }

  /// As many pieces, and of nearly one size.
  std::vector<Range> even_pieces(int64_t most) const {
    return pieces(empty() ? most : ceil_div(size(), ceil_div(size(), most)));
  }
};

}  // namespace rankwise
