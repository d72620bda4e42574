// Percentiles by exact cumulative weights. The input is read in passes, so no column has to fit.
#pragma once

#include "src/core/library/input_array.hpp"
#include "src/core/selection/percentile_writer.hpp"

namespace rankwise::percentile {

/// Without keys all rows are one group, and the result has no axis of groups.
struct RowGroups {
  Array* keys = nullptr;
  std::span<const uint64_t> listed = {};  ///< Their order keys, sorted.
  std::vector<int64_t> rows = {};         ///< Of each group.
};

inline constexpr const char* weighted_plan =
    "weights are added up in passes over the values, each of which finds some bits of the answer\n";

/// Collective. `weights` are those of `open_weights`.
void weighted_percentiles(Session& session, InputArray& values, Array& weights, const RowGroups& groups,
                          const PercentileOptions& options, int64_t min_count, const BoxSink& sink);

}  // namespace rankwise::percentile
