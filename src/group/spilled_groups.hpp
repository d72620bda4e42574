// The groups of an array, whether or not their table fits the ranks' memory.
#pragma once

#include "src/group/array_shard.hpp"

namespace rankwise::group {

/// Takes the groups a range of keys at a time, in order. Their `own` counts from the first group of all.
struct PartTaker {
  /// Comes before the first part, and again if the parts have proved too large.
  std::function<void()> start;
  /// Collective.
  std::function<void(const Groups&)> take;
};

/// Collective. None unless they fit, with room for `bytes_for_results`.
std::optional<Groups> groups_in_memory(const JobContext& context, const GroupedArray& input,
                                       int64_t bytes_for_results);

/// Collective. Their tables go through scratch files. Refuses only if the memory is too small for a few
/// groups.
void groups_in_parts(const JobContext& context, const GroupedArray& input, const PartTaker& taker);

/// Every key that occurs, sorted, with its number of rows.
struct KeyCounts {
  std::vector<uint64_t> keys;
  std::vector<int64_t> rows;
  int64_t rows_without_key = 0;
};

/// Collective. Every rank gets the whole, in host memory.
KeyCounts count_keys(const JobContext& context, Array& keys);

}  // namespace rankwise::group
