// What needs all values of a group together: its percentiles, and the number of different ones.
#pragma once

#include "src/core/selection/percentile_writer.hpp"
#include "src/group/key_columns.hpp"

namespace rankwise::group {

/// It follows those of percentiles, and is int64 [group][other axes].
inline constexpr size_t distinct_dataset = 2;

struct MemberOptions {
  PercentileOptions percentiles;  ///< Perhaps of no percents.
  int64_t min_count = 0;
  bool counts_distinct = false;  ///< Not with weights.
};

/// Collective. Without weights, a rank is brought all keys, and all rows of its columns. Refuses a group of
/// which one column does not fit a rank.
void percentiles_of_groups(Session& session, KeyedInput& keyed, const MemberOptions& options,
                           const KeySink& take_keys, const BoxSink& sink);

}  // namespace rankwise::group
