// Columns short enough for a warp to hold in registers. There a sorting network has no branches and no
// counters, and gives every place at once.
#pragma once

#include "kernels/percentile/select.hpp"
#include "kernels/runtime/cuda.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::percentile::gpu {

using rankwise::gpu::warp_size;

inline constexpr int short_threads = 256;
// A block's columns lie side by side in this many bytes of each row, when they are as wide as keys.
inline constexpr int short_tile_bytes = 64;

/// Bitonic, with every comparison ascending. Afterwards lane l holds the places from l * items on.
template <class Key, int items>
__device__ void sort_in_warp(Key (&keys)[items], int lane) {
  const auto order = [&](int low, int high) {
    const Key least = std::min(keys[low], keys[high]);
    keys[high] = std::max(keys[low], keys[high]);
    keys[low] = least;
  };
  const auto finish_within_lane = [&](int first_distance) {
#pragma unroll
    for (int distance = items / 2; distance > 0; distance /= 2) {
#pragma unroll
      for (int i = 0; i < items; ++i) {
        if (distance <= first_distance && (i & distance) == 0) order(i, i + distance);
      }
    }
  };
  const auto meet = [&](int lane_mask, bool is_lower, bool mirrored) {
    Key theirs[items];
#pragma unroll
    for (int i = 0; i < items; ++i)
      theirs[i] = __shfl_xor_sync(~0U, keys[mirrored ? items - 1 - i : i], lane_mask);
#pragma unroll
    for (int i = 0; i < items; ++i)
      keys[i] = is_lower ? std::min(keys[i], theirs[i]) : std::max(keys[i], theirs[i]);
  };

#pragma unroll
  for (int size = 2; size <= items; size *= 2) {
#pragma unroll
    for (int i = 0; i < items; ++i) {
      if ((i & size / 2) == 0) order(i, i ^ (size - 1));
    }
    finish_within_lane(size / 4);
  }
#pragma unroll
  for (int lanes = 2; lanes <= warp_size; lanes *= 2) {
    meet(lanes - 1, (lane & lanes / 2) == 0, true);
#pragma unroll
    for (int distance = lanes / 4; distance > 0; distance /= 2) meet(distance, (lane & distance) == 0, false);
    finish_within_lane(items / 2);
  }
}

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

  constexpr int turns = pitch / sharers;
  constexpr int at_once = turns < 8 ? turns : 8;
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
  constexpr int width = short_tile_bytes / sizeof(Key);
  __shared__ Key tile[width][items * warp_size + 2];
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
#pragma unroll 1
  for (int column = threadIdx.x / warp_size; column < present; column += short_threads / warp_size) {
    Key keys[items];
    int valid = 0;
#pragma unroll
    for (int i = 0; i < items; ++i) {
      keys[i] = tile[column][i * warp_size + lane];
      valid += __popc(__ballot_sync(~0U, keys[i] != last_key<Key>));
    }
    sort_in_warp(keys, lane);
#pragma unroll
    for (int i = 0; i < items; ++i) tile[column][i * warp_size + lane] = keys[i];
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
    found.keys(left, task) = place < 0 ? 0
                             : place >= valid_of[column]
                                 ? last_key<Key>
                                 : tile[column][place % items * warp_size + place / items];
  }
}

template <class Key>
void select_short_columns(Stream& stream, const Columns& columns, const Targets& targets,
                          int64_t first_column, const Selection& found) {
  static_assert(longest_short_column == 16 * warp_size);
  const auto kernel = columns.rows <= warp_size       ? select_short<Key, 1>
                      : columns.rows <= 4 * warp_size ? select_short<Key, 4>
                                                      : select_short<Key, 16>;
  kernel<<<ceil_div(columns.count(), short_tile_bytes / sizeof(Key)), short_threads, 0,
           cuda_stream(stream)>>>(columns, targets, first_column, found);
  check_launch();
}

}  // namespace rankwise::percentile::gpu
