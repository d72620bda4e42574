// The positions of a level, cut into chunks without regard to nodes. A task goes through one chunk of one
// list, so a huge node is shared by many tasks, and a task may have many tiny nodes.
#pragma once

#include "kernels/primitives/prefix_sums.hpp"
#include "kernels/runtime/tasks.hpp"
#include "kernels/tree/level.hpp"

namespace rankwise::tree {

/// Up to this many counters lie in a `TaskArray`.
inline constexpr int64_t few_bins = 16;

struct Chunks {
  static constexpr int64_t usual_gpu_tasks = 400'000;

  int64_t length;
  int64_t count;  ///< The last one is short or empty.
  int64_t columns;
  int64_t positions;

  /// A task has `bins` counters, and its chunk is long enough to repay them.
  Chunks(const Stream& stream, const Rules& rules, int64_t all_positions, int64_t list_count, int64_t bins,
         int64_t gpu_tasks = usual_gpu_tasks)
      : columns(list_count), positions(all_positions) {
    const int64_t threads = stream.threads();
    const int64_t tasks = stream.on_gpu() ? gpu_tasks : columns % threads == 0 ? 1 : 4 * threads;
    const int64_t shortest = std::max<int64_t>(stream.on_gpu() ? 8 : 4096, 4 * bins);
    length = rules.chunk_length > 0
                 ? rules.chunk_length
                 : round_up(std::max(positions / ceil_div(tasks, columns) + 1, shortest), List::run);
    count = positions / length + 1;
  }

  constexpr int64_t tasks() const { return count * columns; }
  constexpr int64_t cells() const { return positions * columns; }
  /// Positions fit 32 bits, in which a GPU divides much sooner.
  constexpr int64_t chunk_at(int64_t position) const {
    return static_cast<uint32_t>(position) / static_cast<uint32_t>(length);
  }
  constexpr Range of_task(int64_t task) const {
    const int64_t begin = task / columns * length;
    return {begin, begin + length < positions ? begin + length : positions};
  }

  /// Calls `visit(open node, positions)` for the part of each node that is in a task's chunk.
  template <class Visit>
  constexpr void for_each_part(const Level& level, int64_t task, Visit visit) const {
    Range rest = of_task(task);
    for (int64_t node = level.node_at(rest.begin); !rest.empty(); ++node) {
      const int64_t end = level.open[node].end < rest.end ? level.open[node].end : rest.end;
      visit(node, Range{rest.begin, end});
      rest.begin = end;
    }
  }
};

/// Counts by bin what precedes a chunk. A list is made of groups, such as nodes, and each chunk has counted
/// its part of the group that it ends in.
template <class Count>
struct ChunkCarries {
  Chunks chunks;
  int64_t bins;
  Count* sums;  ///< [chunk][column][bin], over the chunks before.

  /// Calls `add(bin, count)` for a group's entries from its start, `begin`, up to the last start of a chunk
  /// that is not past `end`. Returns the position from which the rest is to be counted.
  template <class Add>
  constexpr int64_t add_whole_chunks(int64_t column, int64_t begin, int64_t end, Add add) const {
    if (begin == end) return begin;
    const int64_t first = chunks.chunk_at(begin);
    const int64_t last = chunks.chunk_at(end);
    if (first == last) return begin;
    const Count* const before = sums + (first * chunks.columns + column) * bins;
    const Count* const after = sums + (last * chunks.columns + column) * bins;
    for (int64_t bin = 0; bin < bins; ++bin) {
      if (after[bin] != before[bin]) add(bin, after[bin] - before[bin]);
    }
    return last * chunks.length;
  }
};

template <class Count, class CountTail>
struct CountCarries {
  ChunkCarries<Count> carries;
  Level level;
  CountTail count;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    TaskArray<Count, few_bins> few;
    const StridedArray<Count> counts = few.view_or(carries.sums, task, carries.bins);
    for (int64_t bin = 0; bin < carries.bins; ++bin) counts[bin] = 0;
    const Range chunk = carries.chunks.of_task(task);
    const int64_t node = level.node_at(chunk.end - 1);
    const int64_t begin = level.open[node].begin > chunk.begin ? level.open[node].begin : chunk.begin;
    count(task % carries.chunks.columns, node, Range{begin, chunk.end}, counts);
    for (int64_t bin = 0; bin < carries.bins && carries.bins <= few_bins; ++bin)
      carries.sums[task * carries.bins + bin] = counts[bin];
  }
};

template <class Count>
class CountedCarries {
 public:
  /// `count(column, node, part, counts)` counts the last group in `part`, with which a chunk ends.
  template <class CountTail>
  CountedCarries(Device& device, const Level& level, Chunks chunks, int64_t bins, CountTail count)
      : memory_(device, chunks.count > 1 ? chunks.tasks() * bins : 0),
        carries_{chunks, bins, memory_.span().address()} {
    if (chunks.count == 1) return;
    for_each_task(device.stream(), chunks.tasks() - chunks.columns, chunks.cells(),
                  CountCarries<Count, CountTail>{carries_, level, count});
    sum_rows_above<Count>(device, {carries_.sums, chunks.count, chunks.columns * bins});
  }

  const ChunkCarries<Count>& carries() const { return carries_; }

 private:
  Buffer<Count> memory_;
  ChunkCarries<Count> carries_;
};

}  // namespace rankwise::tree
