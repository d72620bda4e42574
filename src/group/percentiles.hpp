// Percentiles of each group.
#pragma once

#include "src/core/selection/percentile_writer.hpp"
#include "src/group/key_columns.hpp"

namespace rankwise::group {

/// Collective. Each rank must be able to read all rows. Refuses a group of which one column does not fit a
/// rank.
void percentiles_of_groups(const JobContext& context, Array& values, const AxisLayout& along,
                           const std::vector<Array*>& keys, const PercentileOptions& options,
                           const KeySink& take_keys, const BoxSink& sink);

}  // namespace rankwise::group
