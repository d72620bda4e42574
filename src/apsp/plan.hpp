// How the dense method lays a distance matrix out over the ranks, and the memory that takes.
#pragma once

#include <optional>

#include "comm/partition.hpp"
#include "kernels/apsp/distance.hpp"
#include "src/core/base/context.hpp"

namespace rankwise::apsp {

/// The real rows of each rank. It is the same for every type of distance.
inline Partition partition_rows(int64_t vertices, int ranks) { return {vertices, ranks, tile_size}; }

/// The same on every rank.
struct DensePlan {
  int64_t vertices = 0;
  int ranks = 1;
  ElementType type;
  int64_t panel_rows = tile_size;
  /// For rows on their way in or out. They do not need room at the same time as the panels.
  int64_t batch_bytes = 0;

  Range rows_of(int rank) const { return partition_rows(vertices, ranks).share(rank); }
  int owner(int64_t vertex) const { return partition_rows(vertices, ranks).owner(vertex); }
  Range padded_rows_of(int rank) const;
  /// With those of the padding.
  int64_t pivots() const { return round_up(vertices, tile_size); }
  int64_t columns() const { return padded_columns(vertices, type); }

  // What the rank with the most rows holds.
  int64_t block_bytes() const;
  int64_t receive_bytes() const;
  int64_t scratch_bytes() const;
  int64_t urgent_scratch_bytes() const;
  int64_t total_bytes() const;
};

/// Collective. Refuses a matrix that cannot fit. Without `panel_rows`, takes the fastest height that does.
DensePlan plan_dense(const JobContext& context, int64_t vertices, ElementType type,
                     std::optional<int64_t> panel_rows = {});

/// The method, the rows of each rank and their memory, for a dry run.
std::string describe(const JobContext& context, const DensePlan& plan);

/// About how long one CPU core needs.
inline double dense_core_seconds(int64_t vertices) {
  constexpr double steps_per_second = 3e10;
  const auto size = static_cast<double>(vertices);
  return size * size * size / steps_per_second;
}

}  // namespace rankwise::apsp
