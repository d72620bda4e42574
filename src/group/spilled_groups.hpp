// Groups whose table does not fit the ranks' memory.
#pragma once

#include "src/group/groups.hpp"

namespace rankwise::group {

/// Takes the groups a range of keys at a time, in order. Their `own` counts from the first group of all.
struct PartTaker {
  /// Comes before the first part, and again if the parts have proved too large.
  std::function<void()> start;
  /// Collective.
  std::function<void(const Groups&)> take;
};

/// Collective. Returns the groups if they fit, with room for `bytes_for_results`. Otherwise their tables go
/// through scratch files, and they are given to `taker`. Refuses only if the memory is too small for a few
/// groups.
std::optional<Groups> groups_of_array(const JobContext& context, Array& values, const AxisLayout& along,
                                      Array& keys, Tracking tracking, int64_t bytes_for_results,
                                      const PartTaker& taker);

/// Every key that occurs, sorted, with its number of rows.
struct KeyCounts {
  std::vector<uint64_t> keys;
  std::vector<int64_t> rows;
  int64_t rows_without_key = 0;
};

/// Collective. Every rank gets the whole, in host memory.
KeyCounts count_keys(const JobContext& context, Array& keys);

}  // namespace rankwise::group
