// Columns short enough for a warp to hold in registers. It sorts them, which gives every place at once.
#pragma once

#include "kernels/percentile/select.hpp"
#include "kernels/percentile/warp_sort.cuh"
#include "kernels/runtime/launch.cuh"

namespace rankwise::percentile::gpu {

inline constexpr int short_threads = 256;
// A block's columns lie side by side in this many bytes of each row, when they are as wide as keys.
inline constexpr int short_tile_bytes = 64;

/// Fills the tile with keys, and with the last key below the end of each column.
template <class Storage, class Key, int width, int pitch>
__device__ void load_tile(const Columns& columns, int64_t left, Key (&tile)[width][pitch]) {
  constexpr int sharers = short_threads / width;
  const bool along_rows = columns.inner > 1;
  const int column = along_rows ? threadIdx.x % width : threadIdx.x / sharers;
  const int first_row = along_rows ? threadIdx.x / width : threadIdx.x % sharers;
  if (left + column >= columns.count()) return;
  const auto length = static_cast<int>(columns.length_of(left + column));
  const Storage* element = columns.top_of<Storage>(left + column) + first_row * columns.inner;

  constexpr int turns = pitch / warp_size * warp_size / sharers;
  static_assert(turns < 8 || turns % 8 == 0 || turns % 6 == 0);
  constexpr int at_once = turns < 8 ? turns : turns % 8 == 0 ? 8 : 6;
#pragma unroll 1
  for (int row = first_row; row < turns * sharers; row += at_once * sharers) {
    Storage held[at_once];
#pragma unroll
    for (int i = 0; i < at_once; ++i, element += sharers * columns.inner) {
      if (row + i * sharers < length) held[i] = *element;
    }
#pragma unroll
    for (int i = 0; i < at_once; ++i) {
      tile[column][row + i * sharers] =
          row + i * sharers < length ? columns.format.key(held[i]) : last_key<Key>;
    }
  }
}

template <class Key, int items>
__global__ void __launch_bounds__(short_threads)
    select_short(Columns columns, Targets targets, int64_t first_column, Selection found) {
  await_earlier_kernels();
  constexpr int width = short_tile_bytes / sizeof(Key);
  __shared__ alignas(16) Key tile[width][items * warp_size + 16 / sizeof(Key)];
  __shared__ alignas(16) uint32_t counts[short_threads / warp_size][items > 4 ? sorting_bins : 1];
  __shared__ int valid_of[width];
  const int64_t left = int64_t{blockIdx.x} * width;
  const auto present = static_cast<int>(std::min<int64_t>(+width, columns.count() - left));

  if constexpr (sizeof(Key) == 8) {
    load_tile<uint64_t>(columns, left, tile);
  } else if (columns.format.type.bytes == 4) {
    load_tile<uint32_t>(columns, left, tile);
  } else if (columns.format.type.bytes == 2) {
    load_tile<uint16_t>(columns, left, tile);
  } else {
    load_tile<uint8_t>(columns, left, tile);
  }
  __syncthreads();

  const int lane = threadIdx.x % warp_size;
  const bool are_reals =
      columns.format.type.kind == ElementType::Kind::real && columns.format.type.bytes == sizeof(Key);
#pragma unroll 1
  for (int column = threadIdx.x / warp_size; column < present; column += short_threads / warp_size) {
    Key keys[items];
    int valid = 0;
#pragma unroll
    for (int i = 0; i < items; ++i) {
      keys[i] = tile[column][i * warp_size + lane];
      valid += __popc(__ballot_sync(~0U, keys[i] != last_key<Key>));
    }
    sort_in_warp(keys, are_reals, tile[column], counts[threadIdx.x / warp_size], lane);
    if (lane == 0) {
      valid_of[column] =
          columns.format.can_be_missing() ? valid : static_cast<int>(columns.length_of(left + column));
      found.valid[left + column] = valid_of[column];
    }
  }
  __syncthreads();

  const auto count = static_cast<int>(targets.count);
  for (int task = threadIdx.x; task < present * count; task += short_threads) {
    const int column = task / count;
    const auto place =
        static_cast<int>(targets.place(first_column + left + column, task % count, valid_of[column]));
    found.keys(left, task) = place < 0 ? 0 : place >= valid_of[column] ? last_key<Key> : tile[column][place];
  }
}

template <class Key>
void select_short_columns(Stream& stream, const Columns& columns, const Targets& targets,
                          int64_t first_column, const Selection& found) {
  static_assert(longest_short_column == 16 * warp_size);
  const auto kernel = columns.rows <= warp_size        ? select_short<Key, 1>
                      : columns.rows <= 4 * warp_size  ? select_short<Key, 4>
                      : columns.rows <= 12 * warp_size ? select_short<Key, 12>
                                                       : select_short<Key, 16>;
  launch(stream, kernel, {ceil_div(columns.count(), short_tile_bytes / sizeof(Key)), short_threads}, columns,
         targets, first_column, found);
}

}  // namespace rankwise::percentile::gpu
