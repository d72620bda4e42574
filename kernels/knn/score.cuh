// What the kernels that score tiles have in common.
#pragma once

#include "kernels/knn/tiles.hpp"
#include "kernels/knn/warp.cuh"

namespace rankwise::knn::gpu {

/// A thread's scores for one query, of which hardly any pass. `position_of(i)` is the row of score i.
template <int Count, class Position>
__device__ void pool_passing(const CodedQueries& queries, int query, float limit,
                             const float (&scores)[Count], Position position_of) {
  float least[2] = {scores[0], scores[1]};
#pragma unroll
  for (int index = 2; index < Count; ++index) least[index % 2] = fminf(least[index % 2], scores[index]);
  if (!(fminf(least[0], least[1]) <= limit)) return;

  unsigned passing = 0;
#pragma unroll
  for (int index = 0; index < Count; ++index) passing |= scores[index] <= limit ? 1U << index : 0;
  const bool is_alone = __popc(passing) == 1;
  for (int slot = atomicAdd(queries.counts + query, __popc(passing)); passing != 0;
       passing &= passing - 1, ++slot) {
    const int chosen = __ffs(passing) - 1;
    const int position = position_of(chosen);
    if (slot >= queries.capacity) {
      const int run = position / spill_run;
      atomicOr(queries.spills + int64_t{query} * queries.spill_pitch + run / 32, 1U << run % 32);
      continue;
    }
    float score = fminf(least[0], least[1]);
    if (!is_alone) {  // An index that is not constant would move the scores out of their registers.
#pragma unroll
      for (int index = 0; index < Count; ++index) score = index == chosen ? scores[index] : score;
    }
    queries.pools[int64_t{query} * queries.capacity + slot] = {score, position};
  }
}

/// Tensor cores leave a thread two neighbouring columns of every eight. This is that of its value `index`.
__device__ inline int product_column(int index) { return index / 2 * 8 + lane_id() % 4 * 2 + index % 2; }

/// A block keeps its queries and goes through a strip of tiles. Blocks that run together have the same rows,
/// which therefore come from the cache.
struct Strips {
  int first_tile;
  int tiles;
  int count;

  /// As many as fill whole waves of `resident_blocks` best, given that a block takes some time to start.
  Strips(Range all, int64_t query_blocks, int64_t resident_blocks)
      : first_tile(static_cast<int>(all.begin)), tiles(static_cast<int>(all.size())), count(1) {
    constexpr int64_t start_in_tiles = 2;
    constexpr int64_t most_waves = 24;
    const auto cost = [&](int64_t strips) {
      return ceil_div(strips * query_blocks, resident_blocks) * (ceil_div(tiles, strips) + start_in_tiles);
    };
    for (int64_t waves = 1; waves <= most_waves; ++waves) {
      const int64_t strips = std::clamp<int64_t>(waves * resident_blocks / query_blocks, 1, tiles);
      if (cost(strips) < cost(count)) count = static_cast<int>(strips);
    }
  }

  __device__ int begin() const { return first_tile + blockIdx.y * tiles / count; }
  __device__ int end() const { return first_tile + (blockIdx.y + 1) * tiles / count; }
};

}  // namespace rankwise::knn::gpu
