// A warp takes a chunk of one list, 32 positions at a step. Lane b counts the entries of branch b that the
// step's first node has had so far, and ballots rank an entry among its like within the step.
#include "kernels/runtime/launch.cuh"
#include "kernels/tree/partition.hpp"

namespace rankwise::tree::gpu {
namespace {

using rankwise::gpu::warp_size;

constexpr int partition_threads = 256;
constexpr int steps_at_once = 4;
constexpr unsigned all_lanes = ~0U;

/// A ballot for each bit of the lanes' branches.
template <int bits>
struct BranchVotes {
  unsigned of_bit[bits];

  __device__ explicit BranchVotes(uint32_t branch) {
#pragma unroll
    for (int bit = 0; bit < bits; ++bit) of_bit[bit] = __ballot_sync(all_lanes, (branch >> bit & 1) != 0);
  }

  __device__ int count(uint32_t branch, unsigned among) const {
#pragma unroll
    for (int bit = 0; bit < bits; ++bit) among &= of_bit[bit] ^ ((branch >> bit & 1) - 1);
    return __popc(among);
  }
};

__device__ unsigned lanes_below(uint32_t count) { return count >= warp_size ? all_lanes : (1U << count) - 1; }

/// Calls `step(first position, entry, branch)` with each lane's own, for positions up to `end`.
template <class Step>
__device__ void for_each_step(const Move& move, int64_t column, uint32_t begin, uint32_t end, Step step) {
  for (uint32_t first = begin; first < end; first += steps_at_once * warp_size) {
    Entry entries[steps_at_once];
    uint32_t branches[steps_at_once];
#pragma unroll
    for (int i = 0; i < steps_at_once; ++i)
      entries[i] = move.from[column][min(first + i * warp_size + threadIdx.x % warp_size, end - 1)];
#pragma unroll
    for (int i = 0; i < steps_at_once; ++i) branches[i] = move.branches(entries[i]);
#pragma unroll
    for (int i = 0; i < steps_at_once; ++i) {
      if (first + i * warp_size < end) step(first + i * warp_size, entries[i], branches[i]);
    }
  }
}

/// As `Level::node_at`, with 32 probes at a time.
__device__ uint32_t find_node(const Level& level, uint32_t position) {
  uint32_t node = 0;
  for (auto left = static_cast<uint32_t>(level.open_count); left > 1;) {
    left = (left + warp_size - 1) / warp_size;
    const uint32_t probe = node + threadIdx.x % warp_size * left;
    node +=
        (__popc(__ballot_sync(all_lanes, probe < level.open_count && level.open[probe].begin <= position)) -
         1) *
        left;
  }
  return node;
}

__device__ int64_t task_of_warp() {
  return (int64_t{blockIdx.x} * partition_threads + threadIdx.x) / warp_size;
}

template <int bits>
__global__ void __launch_bounds__(partition_threads)
    count_branches(Move move, ChunkCarries<uint32_t> carries) {
  await_earlier_kernels();
  const int64_t task = task_of_warp();
  if (task >= carries.chunks.tasks() - carries.chunks.columns) return;
  const uint32_t lane = threadIdx.x % warp_size;
  const Range chunk = carries.chunks.of_task(task);
  const auto end = static_cast<uint32_t>(chunk.end);
  const uint32_t begin =
      max(move.level.open[find_node(move.level, end - 1)].begin, static_cast<uint32_t>(chunk.begin));
  uint32_t count = 0;
  for_each_step(move, task % carries.chunks.columns, begin, end, [&](uint32_t first, Entry, uint32_t branch) {
    count += BranchVotes<bits>(branch).count(lane, lanes_below(end - first));
  });
  if (lane < carries.bins) carries.sums[task * carries.bins + lane] = count;
}

template <int bits>
__global__ void __launch_bounds__(partition_threads) move_entries(Move move, ChunkCarries<uint32_t> carries) {
  await_earlier_kernels();
  const int64_t task = task_of_warp();
  const Range chunk = carries.chunks.of_task(task);
  if (chunk.begin >= chunk.end) return;
  const Level& level = move.level;
  const uint32_t lane = threadIdx.x % warp_size;
  const int64_t column = task % carries.chunks.columns;
  const auto end = static_cast<uint32_t>(chunk.end);

  uint32_t node = find_node(level, static_cast<uint32_t>(chunk.begin));
  uint32_t node_end = level.open[node].end;
  uint32_t moved = 0;
  if (const int64_t first_chunk = carries.chunks.chunk_at(level.open[node].begin);
      lane < carries.bins && level.open[node].begin < chunk.begin) {
    moved = carries.sums[task * carries.bins + lane] -
            carries.sums[(first_chunk * carries.chunks.columns + column) * carries.bins + lane];
  }

  for_each_step(move, column, chunk.begin, end, [&](uint32_t first, Entry entry, uint32_t branch) {
    // A bit for each lane that has the last position of a node.
    unsigned lasts = 0;
    if (node_end - first <= warp_size) {
      const uint32_t last =
          node + lane < level.open_count ? level.open[node + lane].end - 1 - first : warp_size;
      lasts = last < warp_size ? 1U << last : 0;
#pragma unroll
      for (int distance = 1; distance < warp_size; distance *= 2)
        lasts |= __shfl_xor_sync(all_lanes, lasts, distance);
    }
    const auto lanes_past = [](unsigned marks) { return ~lanes_below(warp_size - __clz(marks)); };
    const unsigned earlier = lasts & lanes_below(lane);
    const BranchVotes<bits> votes(branch);
    const uint32_t before = __shfl_sync(all_lanes, moved, branch);
    if (first + lane < end) {
      const uint32_t* const children = move.first_children + node + __popc(earlier);
      const uint32_t begin =
          children[0] == children[1] ? LevelNodes::closed : move.child_begins[children[0] + branch];
      const uint32_t rank =
          (earlier == 0 ? before : 0) + votes.count(branch, lanes_past(earlier) & lanes_below(lane));
      if (begin != LevelNodes::closed) move.to[column][begin + rank] = entry;
    }
    moved = (lasts == 0 ? moved : 0) + votes.count(lane, lanes_past(lasts));
    node += __popc(lasts);
    if (lasts != 0 && node < level.open_count) node_end = level.open[node].end;
  });
}

}  // namespace

void partition_by_warps(Device& device, const Rules& rules, const Move& move, int64_t widest) {
  // As for a thread with this many counters, which gives a warp eight steps or more.
  constexpr int64_t bins_to_repay = 64;
  const Chunks chunks(device.stream(), rules, move.level.positions, move.from.columns, bins_to_repay);
  const Buffer<uint32_t> sums(device, chunks.tasks() * widest);
  const ChunkCarries<uint32_t> carries{chunks, widest, sums.span().address()};
  const auto run = [&](auto* kernel) {
    launch(device.stream(), kernel,
           {ceil_div(chunks.tasks() * warp_size, partition_threads), partition_threads}, move, carries);
  };
  if (chunks.count > 1) {
    run(widest == 2 ? count_branches<1> : count_branches<5>);
    sum_rows_above<uint32_t>(device, {carries.sums, chunks.count, chunks.columns * widest});
  }
  run(widest == 2 ? move_entries<1> : move_entries<5>);
}

}  // namespace rankwise::tree::gpu
