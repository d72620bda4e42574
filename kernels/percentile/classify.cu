// A block takes up to 32 neighbouring columns, and each lane stays with one of them. Tables in shared memory
// are interleaved by lane, and copied for lanes that share a column, so that a search meets no bank conflict.
#include "kernels/percentile/classify.hpp"
#include "kernels/runtime/loops.hpp"
#include "kernels/runtime/shared_memory.cuh"

namespace rankwise::percentile::gpu {
namespace {

using rankwise::gpu::warp_size;

constexpr int threads = 512;
constexpr int warps = threads / warp_size;
// Each thread has this much on its way from memory while it classifies as much.
constexpr int bytes_in_flight = 32;
// Kept keys wait in a queue for each lane, with room for two turns of the whole block.
constexpr int queue_bytes = 2 * warps * bytes_in_flight;
// Enough blocks to even out the last wave, and few enough that setting up their tables costs little.
constexpr int64_t blocks_per_multiprocessor = 12;
constexpr int64_t fewest_turns = 4;
// A counter says in its top bit whether its keys are kept, which saves looking that up.
constexpr uint32_t keep_bit = 1U << 31;

struct Layout {
  int tables;   ///< Side by side in shared memory: a power of two.
  int columns;  ///< Of a block.
  int64_t groups_per_outer;
  int64_t row_blocks;
};

template <class Key>
constexpr int64_t shared_bytes(int64_t splitters, int tables) {
  return tables * (splitters * sizeof(Key) + Bins::slots_for(splitters) * sizeof(uint32_t)) +
         warp_size * (queue_bytes + sizeof(Key));
}

/// A `fixed_size` other than 0 is the number of splitters, with a table for each lane.
template <class Storage, int fixed_size>
__global__ void __launch_bounds__(threads, 2) classify_rows(Columns columns, Bins bins, Candidates kept,
                                                            Matrix<KeyOf<Storage>> kept_keys, Layout layout) {
  using Key = KeyOf<Storage>;
  constexpr int at_once = bytes_in_flight / sizeof(Key);
  constexpr int queue_pitch = queue_bytes / sizeof(Key) + 1;
  const int size = fixed_size != 0 ? fixed_size : static_cast<int>(bins.splitters.columns());
  const int tables = fixed_size != 0 ? warp_size : layout.tables;
  const int slots = 2 * size + 1;

  extern __shared__ uint64_t memory[];
  __shared__ int queued[warp_size];
  Key* const queues = reinterpret_cast<Key*>(memory);
  Key* const splitters = queues + warp_size * queue_pitch;
  auto* const counts = reinterpret_cast<uint32_t*>(splitters + size * tables);

  const int64_t groups = columns.outer * layout.groups_per_outer;
  const int64_t group = blockIdx.x % groups;
  const int64_t left_within = group % layout.groups_per_outer * layout.columns;
  const int64_t left = group / layout.groups_per_outer * columns.inner + left_within;
  const auto width = static_cast<int>(std::min<int64_t>(layout.columns, columns.inner - left_within));
  const int rows_per_warp = warp_size / width;
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const int table = lane % (tables / width * width);

  for (int index = threadIdx.x; index < slots * tables; index += threads) {
    const int slot = index / tables;
    const int64_t column = left + index % tables % width;
    if (slot < size) splitters[index] = static_cast<Key>(bins.splitters(column, slot));
    counts[index] = slot % 2 == 0 && slot < 2 * size && bins.keep(column, slot / 2) != 0 ? keep_bit : 0;
  }
  if (warp == 0) queued[lane] = 0;
  __syncthreads();

  const auto empty_queues = [&] {
    for (int queue = warp; queue < warp_size; queue += warps) {
      const int count = queued[queue];
      if (count == 0) continue;
      const int64_t column = left + queue % width;
      unsigned long long start = 0;
      if (lane == 0) start = atomicAdd(reinterpret_cast<unsigned long long*>(&kept.lengths[column]), count);
      start = __shfl_sync(~0U, start, 0);
      for (int index = lane; index < count && start + index < kept_keys.columns(); index += warp_size) {
        kept_keys(column, start + index) = queues[queue * queue_pitch + index];
      }
      __syncwarp();
      if (lane == 0) queued[queue] = 0;
    }
    __syncthreads();
  };

  // Blocks take turns down the rows, so that sorted data spreads its candidates over all of them.
  const int rows_per_load = warps * rows_per_warp;
  const int64_t rows_per_turn = int64_t{at_once} * rows_per_load;
  const int64_t stride = layout.row_blocks * rows_per_turn;
  const int64_t own_row = warp * rows_per_warp + lane / width;
  const int64_t length = lane < rows_per_warp * width ? columns.length_of(left + lane % width) - own_row : 0;
  const Storage* const elements = columns.top_of<Storage>(left + lane % width) + own_row * columns.inner;
  const int64_t load_stride = rows_per_load * columns.inner;

  Storage arriving[at_once] = {};
  const auto load = [&](int64_t top) {
    const Storage* element = elements + top * columns.inner;
    const auto remaining = static_cast<int>(std::clamp<int64_t>(length - top, 0, rows_per_turn));
#pragma unroll
    for (int i = 0; i < at_once; ++i, element += load_stride) {
      if (i * rows_per_load < remaining) arriving[i] = *element;
    }
    return remaining;
  };

  int64_t top = blockIdx.x / groups * rows_per_turn;
  for (int next_remaining = load(top); top < columns.rows; top += stride) {
    Key keys[at_once];
    int at[at_once];
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      keys[i] = columns.format.key(arriving[i]);
      at[i] = table;
    }
    const int remaining = next_remaining;
    next_remaining = load(top + stride);

#pragma unroll
    for (int step = size / 2 * tables; step >= tables; step /= 2) {
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        if (splitters[at[i] + step - tables] < keys[i]) at[i] += step;
      }
    }

    bool is_half_full = false;
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      int slot = 2 * at[i] - table + (splitters[at[i]] == keys[i] ? tables : 0);
      if (columns.format.is_missing(keys[i])) slot = 2 * size * tables + table;
      if (i * rows_per_load >= remaining || (atomicAdd(&counts[slot], 1) & keep_bit) == 0) continue;
      const int place = atomicAdd(&queued[lane], 1);
      queues[lane * queue_pitch + place] = keys[i];
      is_half_full = is_half_full || place >= queue_pitch / 2;
    }
    if (__syncthreads_or(is_half_full)) empty_queues();
  }
  empty_queues();

  for (int index = threadIdx.x; index < slots * width; index += threads) {
    const int slot = index / width;
    unsigned long long count = 0;
    for (int copy = index % width; copy < tables; copy += width)
      count += counts[slot * tables + copy] & ~keep_bit;
    if (count != 0)
      atomicAdd(reinterpret_cast<unsigned long long*>(&bins.counts(left + index % width, slot)), count);
  }
}

template <class Storage>
void launch(Stream& stream, const Columns& columns, const Bins& bins, const Candidates& kept) {
  using Key = KeyOf<Storage>;
  constexpr int64_t static_shared_bytes = 1024;
  static_assert(
      rankwise::gpu::fits_every_gpu(shared_bytes<Key>(Bins::most_splitters, 1) + static_shared_bytes));
  const int64_t size = bins.splitters.columns();
  const int64_t room = gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) - static_shared_bytes;
  int tables = warp_size;
  while (tables > 1 && shared_bytes<Key>(size, tables) > room) tables /= 2;

  Layout layout{tables, static_cast<int>(std::min<int64_t>(columns.inner, tables)), 0, 0};
  layout.groups_per_outer = ceil_div(columns.inner, layout.columns);
  const int64_t groups = columns.outer * layout.groups_per_outer;
  const int64_t turns = ceil_div(columns.rows * layout.columns, threads * bytes_in_flight / sizeof(Key));
  const int64_t wanted = blocks_per_multiprocessor * gpu_attribute(cudaDevAttrMultiProcessorCount) / groups;
  // No block may count as many keys as the keep bit is worth.
  layout.row_blocks = std::max(std::min(wanted, turns / fewest_turns), ceil_div(columns.rows, keep_bit / 2));

  const auto kernel =
      size == 16 && tables == warp_size ? classify_rows<Storage, 16> : classify_rows<Storage, 0>;
  const auto bytes = static_cast<int>(shared_bytes<Key>(size, tables));
  reserve_shared_memory(kernel, bytes);
  kernel<<<groups * layout.row_blocks, threads, bytes, cuda_stream(stream)>>>(columns, bins, kept,
                                                                              kept.keys.as<Key>(), layout);
  check_launch();
}

}  // namespace

void classify(Stream& stream, const Columns& columns, const Bins& bins, const Candidates& kept) {
  StorageTypes::visit(columns.format.storage_type(),
                      [&]<class Storage>(Storage) { launch<Storage>(stream, columns, bins, kept); });
}

}  // namespace rankwise::percentile::gpu
