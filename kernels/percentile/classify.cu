// A block takes up to 32 neighbouring columns, and each lane stays with one of them. Tables in shared memory
// are interleaved by lane, and copied for lanes that share a column, so that a search meets no bank conflict.
#include "kernels/percentile/screen.cuh"
#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/shared_memory.cuh"

namespace rankwise::percentile::gpu {
namespace {

constexpr int threads = 512;
constexpr int warps = threads / warp_size;
// Each thread has this much on its way from memory while it classifies as much.
constexpr int bytes_in_flight = 32;
// So many more turns are on their way to L2, which keeps memory busy while the queues are emptied.
constexpr int turns_ahead = 2;
// Kept keys wait in a queue for each lane, with room for two turns of the whole block.
constexpr int queue_bytes = 2 * warps * bytes_in_flight;
// Enough blocks to even out the last wave, and few enough that setting up their tables costs little.
constexpr int64_t blocks_per_multiprocessor = 12;
constexpr int64_t fewest_turns = 4;

struct Layout {
  int tables;   ///< Side by side in shared memory: a power of two.
  int columns;  ///< Of a block.
  int64_t groups_per_outer;
  int64_t row_blocks;
};

template <class Key>
constexpr int64_t bytes_of_queues = warp_size*(queue_bytes + sizeof(Key));

template <class Key>
constexpr int64_t shared_bytes(int64_t splitters, int tables) {
  return tables * (splitters * sizeof(Key) + Bins::slots_for(splitters) * sizeof(uint32_t)) +
         bytes_of_queues<Key>;
}

/// A block's rows of some columns, and the queues of their kept keys.
template <class Storage>
struct BlockRows {
  using Key = KeyOf<Storage>;
  static constexpr int at_once = bytes_in_flight / sizeof(Key);
  static constexpr int queue_pitch = queue_bytes / sizeof(Key) + 1;

  const Columns& columns;
  const Layout& layout;
  Key* queues;
  int* queued;
  int64_t left;
  int width;
  int lane = threadIdx.x % warp_size;
  int warp = threadIdx.x / warp_size;

  __device__ BlockRows(const Columns& all, const Layout& plan, void* memory, int* lengths)
      : columns(all), layout(plan), queues(static_cast<Key*>(memory)), queued(lengths) {
    const int64_t group = blockIdx.x % groups();
    const int64_t left_within = group % layout.groups_per_outer * layout.columns;
    left = group / layout.groups_per_outer * columns.inner + left_within;
    width = static_cast<int>(std::min<int64_t>(layout.columns, columns.inner - left_within));
    if (warp == 0) queued[lane] = 0;
  }

  __device__ int64_t groups() const { return columns.outer * layout.groups_per_outer; }
  __device__ Key* memory_for_tables() const { return queues + warp_size * queue_pitch; }

  /// `take(words, count)` is given a thread's elements of a turn, and returns a bit for each word that it has
  /// left to be queued. `refine(lane, queue, count)` returns how many of those it has left as keys to keep.
  template <class Take, class Refine>
  __device__ void read(const Candidates& kept, Matrix<Key> kept_keys, Take take, Refine refine) const {
    const int own_column = lane % width;
    const auto empty_queues = [&] {
      static_assert(warp_size == 2 * warps, "a warp has two queues, whose places it asks for at once");
      int counts[2];
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int queue = warp + half * warps;
        counts[half] = refine(queue, queues + queue * queue_pitch, queued[queue]);
      }
      __syncwarp();
      int64_t own_start = 0;
      if (const int count = lane < warps ? counts[0] : counts[1]; lane % warps == warp) {
        if (count > 0) own_start = atomic_add(kept.lengths[left + own_column], count);
        queued[lane] = 0;
      }
#pragma unroll
      for (int half = 0; half < 2; ++half) {
        const int queue = warp + half * warps;
        const int64_t start = __shfl_sync(~0U, own_start, queue);
        Key* const to = &kept_keys(left + __shfl_sync(~0U, own_column, queue), 0);
        const auto fitting =
            static_cast<int>(std::clamp<int64_t>(kept_keys.columns() - start, 0, counts[half]));
        for (int index = lane; index < fitting; index += warp_size)
          to[start + index] = queues[queue * queue_pitch + index];
      }
      __syncthreads();
    };

    // Blocks take turns down the rows, so that sorted data spreads its candidates over all of them.
    const int rows_per_warp = warp_size / width;
    const int rows_per_load = warps * rows_per_warp;
    const int64_t top = blockIdx.x / groups() * at_once * rows_per_load;
    const int64_t stride = layout.row_blocks * at_once * rows_per_load;
    const int64_t own_top = top + warp * rows_per_warp + lane / width;
    const int64_t length = lane < rows_per_warp * width ? columns.length_of(left + own_column) - own_top : 0;
    const auto whole_turns =
        static_cast<int>(std::max<int64_t>(0, ceil_div(length - (at_once - 1) * rows_per_load, stride)));
    const auto last_count =
        static_cast<int>(std::max<int64_t>(0, ceil_div(length - whole_turns * stride, rows_per_load)));
    const Storage* elements = columns.top_of<Storage>(left + own_column) + own_top * columns.inner;
    const int64_t load_stride = rows_per_load * columns.inner;
    const int64_t turn_stride = stride * columns.inner;
    const int64_t ahead = turns_ahead * turn_stride + lane % at_once * load_stride;

    Storage arriving[at_once] = {};
    const auto load = [&](int turn) {
      const Storage* element = elements;
      if (turn + turns_ahead < whole_turns) asm("prefetch.global.L2 [%0];" ::"l"(element + ahead));
      elements += turn_stride;
      if (turn < whole_turns) {
#pragma unroll
        for (int i = 0; i < at_once; ++i, element += load_stride) arriving[i] = *element;
      } else if (turn == whole_turns) {
#pragma unroll
        for (int i = 0; i < at_once; ++i, element += load_stride) {
          if (i < last_count) arriving[i] = *element;
        }
      }
    };

    __syncthreads();
    load(0);
    const auto own_queue = static_cast<uint32_t>(__cvta_generic_to_shared(queues + lane * queue_pitch));
    const auto turns = static_cast<int>(std::max<int64_t>(0, ceil_div(columns.rows - top, stride)));
    for (int turn = 0; turn < turns; ++turn) {
      Key words[at_once];
#pragma unroll
      for (int i = 0; i < at_once; ++i) words[i] = arriving[i];
      load(turn + 1);
      const uint32_t left_over =
          turn < whole_turns ? take(words, at_once) : take(words, turn == whole_turns ? last_count : 0);
      uint32_t next = own_queue + atomicAdd(&queued[lane], __popc(left_over)) * sizeof(Key);
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        if ((left_over >> i & 1) == 0) continue;
        *static_cast<Key*>(__cvta_shared_to_generic(next)) = words[i];
        next += sizeof(Key);
      }
      if (__syncthreads_or(next > own_queue + queue_pitch / 2 * sizeof(Key))) empty_queues();
    }
    empty_queues();
  }

  /// `count_of(slot, table)` is that of a table of the column `table % width`.
  template <class CountOf>
  __device__ void report(const Bins& bins, int tables, CountOf count_of) const {
    for (int index = threadIdx.x; index < bins.counts.columns() * width; index += threads) {
      int64_t count = 0;
      for (int table = index % width; table < tables; table += width)
        count += count_of(index / width, table) & ~queue_bit;
      if (count != 0) atomic_add(bins.counts(left + index % width, index / width), count);
    }
  }
};

/// A `fixed_size` other than 0 is the number of splitters, with a table for each lane.
template <class Storage, int fixed_size>
__global__ void __launch_bounds__(threads, 2)
    classify_rows(const __grid_constant__ Columns columns, Bins bins, Candidates kept,
                  Matrix<KeyOf<Storage>> kept_keys, const __grid_constant__ Layout layout) {
  await_earlier_kernels();
  using Key = KeyOf<Storage>;
  constexpr int at_once = BlockRows<Storage>::at_once;
  const int size = fixed_size != 0 ? fixed_size : static_cast<int>(bins.splitters.columns());
  const int tables = fixed_size != 0 ? warp_size : layout.tables;
  extern __shared__ uint64_t memory[];
  __shared__ int queued[warp_size];
  const BlockRows<Storage> rows(columns, layout, memory, queued);
  Key* const splitters = rows.memory_for_tables();
  auto* const counts = reinterpret_cast<uint32_t*>(splitters + size * tables);
  const int table = rows.lane % (tables / rows.width * rows.width);

  for (int index = threadIdx.x; index < (2 * size + 1) * tables; index += threads) {
    const int slot = index / tables;
    const int64_t column = rows.left + index % tables % rows.width;
    if (slot < size) splitters[index] = static_cast<Key>(bins.splitters(column, slot));
    counts[index] = slot % 2 == 0 && slot < 2 * size && bins.keep(column, slot / 2) != 0 ? queue_bit : 0;
  }
  const auto take = [&](Key(&keys)[at_once], int count) {
    int at[at_once];
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      keys[i] = columns.format.key(static_cast<Storage>(keys[i]));
      at[i] = table;
    }
#pragma unroll
    for (int step = size / 2 * tables; step >= tables; step /= 2) {
#pragma unroll
      for (int i = 0; i < at_once; ++i) {
        if (splitters[at[i] + step - tables] < keys[i]) at[i] += step;
      }
    }
    uint32_t are_kept = 0;
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      int slot = 2 * at[i] - table + (splitters[at[i]] == keys[i] ? tables : 0);
      if (columns.format.is_missing(keys[i])) slot = 2 * size * tables + table;
      if (i < count && (atomicAdd(&counts[slot], 1) & queue_bit) != 0) are_kept |= 1 << i;
    }
    return are_kept;
  };
  rows.read(kept, kept_keys, take, [](int /*lane*/, Key* /*queue*/, int count) { return count; });
  rows.report(bins, tables, [&](int slot, int each) { return counts[slot * tables + each]; });
}

template <class Key>
__global__ void __launch_bounds__(threads, 2)
    classify_reals(const __grid_constant__ Columns columns, Bins bins, Candidates kept, Matrix<Key> kept_keys,
                   const __grid_constant__ Layout layout) {
  await_earlier_kernels();
  constexpr int at_once = BlockRows<Key>::at_once;
  extern __shared__ uint64_t memory[];
  __shared__ int queued[warp_size];
  const BlockRows<Key> rows(columns, layout, memory, queued);
  const Screen<Key> screen(rows.memory_for_tables(), bins, rows.left + rows.lane % rows.width);
  const auto take = [&](Key(&elements)[at_once], int count) {
    uint32_t are_unclear = 0;
#pragma unroll
    for (int i = at_once - 1; i >= 0; --i)
      are_unclear = __funnelshift_l(i < count ? screen.count(elements[i]) : 0, are_unclear, 1);
    return are_unclear;
  };
  rows.read(kept, kept_keys, take, [&](int lane, Key* queue, int count) {
    return screen.refine(columns.format, lane, queue, count);
  });
  screen.settle();
  rows.report(bins, warp_size, [&](int slot, int lane) { return screen.slots_of(lane)[slot]; });
}

template <class Storage>
void classify_stored(Stream& stream, const Columns& columns, const Bins& bins, const Candidates& kept) {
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
  // No block may count as many keys as the queue bit is worth.
  layout.row_blocks = std::max(std::min(wanted, turns / fewest_turns), ceil_div(columns.rows, queue_bit / 2));

  const int64_t screen_bytes = bytes_of_queues<Key> + Screen<Key>::bytes(size);
  const bool screens =
      Screen<Key>::suits(columns.format, size) && !bins.has_many_ties && screen_bytes <= room;
  const auto kernel = screens                             ? classify_reals<Key>
                      : size == 16 && tables == warp_size ? classify_rows<Storage, 16>
                                                          : classify_rows<Storage, 0>;
  const auto bytes = static_cast<int>(screens ? screen_bytes : shared_bytes<Key>(size, tables));
  reserve_shared_memory(kernel, bytes);
  launch(stream, kernel, {groups * layout.row_blocks, threads, bytes}, columns, bins, kept,
         kept.keys.as<Key>(), layout);
}

}  // namespace

void classify(Stream& stream, const Columns& columns, const Bins& bins, const Candidates& kept) {
  StorageTypes::visit(columns.format.storage_type(),
                      [&]<class Storage>(Storage) { classify_stored<Storage>(stream, columns, bins, kept); });
}

}  // namespace rankwise::percentile::gpu
