// Between the rounds of the filter, a warp tends each query's pool.
#include "kernels/knn/tiles.hpp"
#include "kernels/knn/warp_lists.cuh"
#include "kernels/runtime/launch.cuh"

namespace rankwise::knn::gpu {
namespace {

constexpr int settle_warps = 4;

/// A score plus span that at least k of the pool do not pass, and few more.
__device__ float kth_upper(const Candidate* pool, uint32_t* uppers, int count, int k, const float* spans) {
  unsigned low = ~0U;
  unsigned high = 0;
  for (int index = lane_id(); index < count; index += warp_size) {
    const Candidate candidate = pool[index];
    const float span = spans[candidate.position];
    const unsigned key =
        ordered_bits(__float_as_int(span < HUGE_VALF ? __fadd_ru(candidate.score, span) : span));
    uppers[index] = key;
    low = min(low, key);
    high = max(high, key);
  }
  low = least_in_warp(low);
  high = ~least_in_warp(~high);
  while (low < high) {
    const unsigned middle = low + (high - low) / 2;
    int within = 0;
#pragma unroll 4
    for (int index = lane_id(); index < count; index += warp_size) within += uppers[index] <= middle ? 1 : 0;
    for (int step = 1; step < warp_size; step *= 2) within += __shfl_xor_sync(all_lanes, within, step);
    if (within < k) {
      low = middle + 1;
    } else {
      high = middle;
      if (within <= k + k / 32) break;
    }
  }
  return __uint_as_float(high >> 31 != 0 ? high ^ 0x80000000U : ~high);
}

/// Keeps the candidates for which `stays` holds, and returns their number.
template <class Stays>
__device__ int thin_pool(Candidate* pool, int count, Stays stays) {
  int kept = 0;
  for (int index = lane_id(); index - lane_id() < count; index += warp_size) {
    const Candidate candidate = pool[min(index, count - 1)];
    const bool is_kept = index < count && stays(candidate);
    const unsigned keeping = __ballot_sync(all_lanes, is_kept);
    __syncwarp();
    if (is_kept) pool[kept + __popc(keeping & ((1U << lane_id()) - 1))] = candidate;
    kept += __popc(keeping);
  }
  __syncwarp();
  return kept;
}

template <class List>
__global__ void __launch_bounds__(settle_warps* warp_size)
    settle(const __grid_constant__ Search search, CodedQueries queries, CodedRows rows, Range tiles) {
  await_earlier_kernels();
  const int64_t query = blockIdx.x * (blockDim.x / warp_size) + warp_id();
  if (query >= queries.count) return;
  const auto k = static_cast<int>(search.k());
  const QueryMargins margins = queries.margins[query];
  Candidate* const pool = queries.pools + query * queries.capacity;
  const uint32_t* const spills = queries.spills + query * queries.spill_pitch;
  const auto is_marked = [&](int run) { return (spills[run / 32] >> run % 32 & 1) != 0; };
  const bool has_spilled = queries.counts[query] > queries.capacity;
  int count = min(queries.counts[query], queries.capacity);
  float limit = queries.limits[query];

  if (const auto passed = static_cast<uint32_t>(queries.counts[query]);
      lane_id() == 0 && passed > atomic_peek(*queries.highest_count))
    atomic_max(*queries.highest_count, passed);
  __syncwarp();
  constexpr bool gathers = std::is_same_v<List, WarpGatherer>;
  if (!gathers && count >= k) {
    const float upper = kth_upper(pool, queries.uppers + query * queries.capacity, count, k, rows.spans);
    limit = fminf(limit, __fadd_ru(upper, margins.span));
  }
  count = thin_pool(pool, count, [&](Candidate candidate) {
    return candidate.score <= limit && !(has_spilled && is_marked(candidate.position / spill_run));
  });

  if (gathers || has_spilled || count > queries.capacity / 2 || tiles.end * tile_points >= rows.count) {
    List list(search, query);
    // The pool, a warp's worth at a time, and then the marked runs of this round.
    const auto last_run = static_cast<int>(has_spilled ? tiles.end * (tile_points / spill_run) : 0);
    for (int first = 0, run = static_cast<int>(tiles.begin * (tile_points / spill_run));;
         first += warp_size) {
      Candidate candidate{nanf(""), rows.count};
      if (first < count) {
        if (first + lane_id() < count) candidate = pool[first + lane_id()];
      } else {
        while (run < last_run && !is_marked(run)) run = spills[run / 32] == 0 ? (run | 31) + 1 : run + 1;
        if (run >= last_run) break;
        candidate.position = run++ * spill_run + lane_id();
      }
      const bool is_real = candidate.position < rows.count;
      const Neighbour found = measure_rows(search, query, is_real ? rows.shuffle(candidate.position) : -1);
      if (is_real && !margins.hold(candidate.score, rows.spans[candidate.position], found.distance))
        search.errors->bound.note(found.row);
      list.offer(found);
    }
    list.close(search, query);
    limit = fminf(limit, margins.limit(list.farthest().distance));
    count = 0;
  }
  if (lane_id() != 0) return;
  queries.counts[query] = count;
  queries.limits[query] = limit;
}

}  // namespace

void settle_pools(Stream& stream, const Search& search, const CodedQueries& queries, const CodedRows& rows,
                  Range tiles) {
  static_assert(spill_run == warp_size);
  with_list(search, settle_warps, [&]<class List>(std::type_identity<List>, ListBlock block) {
    launch(stream, settle<List>, {ceil_div(queries.count, block.warps), block.threads(), block.shared_bytes},
           search, queries, rows, tiles);
  });
}

}  // namespace rankwise::knn::gpu
