// Totals over each row of distances.
#pragma once

#include <limits>

#include "kernels/apsp/distance.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::apsp {

/// In steps, over the other vertices that a source reaches.
struct RowSummary {
  int128 sum = 0;
  int64_t reachable = 0;
  int64_t nearest = std::numeric_limits<int64_t>::max();
  int64_t farthest = std::numeric_limits<int64_t>::min();
  uint64_t largest_entry = 0;  ///< As stored, with potentials.

  constexpr void merge(const RowSummary& other) {
    sum += other.sum;
    reachable += other.reachable;
    nearest = std::min(nearest, other.nearest);
    farthest = std::max(farthest, other.farthest);
    largest_entry = std::max(largest_entry, other.largest_entry);
  }
};

void summarize_rows(Stream& stream, const DistanceRows& distances, Span<RowSummary> summaries);

}  // namespace rankwise::apsp
