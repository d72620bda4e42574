// Percentiles of each group.
#pragma once

#include "src/core/selection/percentiles.hpp"
#include "src/group/groups.hpp"

namespace rankwise::group {

/// Some columns of some groups.
struct Tile {
  Box slab;
  Range groups;
};

/// Collective. This rank's tiles, each of which fits its memory and takes one pass over the input.
/// Refuses a group of which one column does not fit.
std::vector<Tile> plan_tiles(const Context& context, const AxisLayout& along, ElementType type,
                             const KeyCounts& key_counts, int64_t percents);

/// Hands on answers for parts of the tiles. Their columns are [group][column of the slab].
void percentiles_of_groups(
    const Context& context, Array& values, const AxisLayout& along, Array& keys, const KeyCounts& key_counts,
    const std::vector<Tile>& tiles, const percentile::PercentileOptions& options,
    const std::function<void(const Tile&, const percentile::Percentiles::Answer&)>& take);

}  // namespace rankwise::group
