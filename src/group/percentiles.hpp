// Percentiles of each group.
#pragma once

#include "src/core/selection/percentile_writer.hpp"
#include "src/group/key_columns.hpp"

namespace rankwise::group {

/// Collective. A rank is brought all keys, and all rows of its columns. Refuses a group of which one column
/// does not fit a rank.
void percentiles_of_groups(Session& session, InputArray& input, std::vector<InputArray>& keys,
                           const PercentileOptions& options, const KeySink& take_keys, const BoxSink& sink);

}  // namespace rankwise::group
