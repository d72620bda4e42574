// A block sorts one row, lowest digit first. It goes along the row tile by tile, and sorts each tile in
// shared memory, so that the keys of a digit leave together.
#pragma once

#include <cub/block/block_scan.cuh>

#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/loops.hpp"

namespace rankwise::gpu {

inline constexpr int digit_bits = 8;
inline constexpr int digits = 1 << digit_bits;
inline constexpr int digit_threads = 512;

/// Rows one after another. `indices` may be null.
template <class Key>
struct SortedRows {
  Key* keys;
  int64_t* indices;

  __device__ SortedRows after(int64_t place) const {
    return {keys + place, indices != nullptr ? indices + place : nullptr};
  }
};

/// The lanes that have this one's digit.
__device__ inline unsigned lanes_with(uint32_t digit) {
  unsigned lanes = ~0U;
#pragma unroll
  for (int bit = 0; bit < digit_bits; ++bit) {
    const bool is_set = (digit & 1U << bit) != 0;
    const unsigned set = __ballot_sync(~0U, is_set);
    lanes &= is_set ? set : ~set;
  }
  return lanes;
}

/// Each digit takes the rows to the other side.
template <class Key, bool has_indices>
__global__ void __launch_bounds__(digit_threads, 2)
    sort_by_digits(SortedRows<Key> from, SortedRows<Key> to, int length, int bits) {
  await_earlier_kernels();
  using Scan = cub::BlockScan<int, digit_threads, cub::BLOCK_SCAN_WARP_SCANS>;
  constexpr int warps = digit_threads / warp_size;
  constexpr int items = has_indices || sizeof(Key) == 8 ? 8 : 16;
  constexpr int tile = digit_threads * items;
  __shared__ alignas(8) Key staged[has_indices ? tile * sizeof(int64_t) / sizeof(Key) : tile];
  __shared__ alignas(16) uint16_t of_warps[warps][digits];
  __shared__ int of_row[digits];  // For the next digit.
  __shared__ int moves[digits];   // From a place in the tile to one in the row.
  __shared__ typename Scan::TempStorage for_scan;

  const int thread = threadIdx.x;
  const int lane = thread % warp_size;
  uint16_t* const of_warp = of_warps[thread / warp_size];
  const int own_first = thread / warp_size * warp_size * items + lane;
  const Key mask = ~Key{0} >> (8 * sizeof(Key) - bits);
  const auto digit_of = [&](Key key, int shift) {
    return static_cast<uint32_t>((key & mask) >> shift) % digits;
  };
  from = from.after(int64_t{blockIdx.x} * length);
  to = to.after(int64_t{blockIdx.x} * length);

  if (thread < digits) of_row[thread] = 0;
  __syncthreads();
#pragma unroll 8
  for (int place = thread; place < length; place += digit_threads)
    atomicAdd(&of_row[digit_of(from.keys[place], 0)], 1);

  for (int shift = 0; shift < bits; shift += digit_bits) {
    __syncthreads();
    int next_place = 0;  // Of the digit that is this thread's number.
    Scan(for_scan).ExclusiveSum(thread < digits ? of_row[thread] : 0, next_place);
    if (thread < digits) of_row[thread] = 0;

    for (int first = 0; first < length; first += tile) {
      const int size = min(tile, length - first);
      Key keys[items];
      int places[items];
#pragma unroll
      for (int i = 0; i < items; ++i)
        keys[i] =
            own_first + i * warp_size < size ? from.keys[first + own_first + i * warp_size] : last_key<Key>;
      static_assert(sizeof of_warps[0] == warp_size * sizeof(uint4));
      reinterpret_cast<uint4*>(of_warp)[lane] = {};
#pragma unroll
      for (int i = 0; i < items; ++i) {
        if (own_first - lane + i * warp_size >= size) break;
        const uint32_t digit = digit_of(keys[i], shift);
        const unsigned alike = lanes_with(digit);
        __syncwarp();
        places[i] = of_warp[digit] + __popc(alike & ((1U << lane) - 1));
        __syncwarp();
        if (alike >> lane == 1) of_warp[digit] = places[i] + 1;
      }
      __syncthreads();

      int count = 0;
      for (int warp = 0; warp < warps && thread < digits; ++warp) count += of_warps[warp][thread];
      int start = 0;
      Scan(for_scan).ExclusiveSum(count, start);
      if (thread < digits) {
        moves[thread] = next_place - start;
        next_place += count;
        for (int warp = 0; warp < warps; ++warp) {
          const int own = of_warps[warp][thread];
          of_warps[warp][thread] = start;
          start += own;
        }
      }
      __syncthreads();

#pragma unroll
      for (int i = 0; i < items; ++i) {
        if (own_first + i * warp_size < size)
          staged[places[i] += of_warp[digit_of(keys[i], shift)]] = keys[i];
      }
      __syncthreads();
      int targets[items];
#pragma unroll
      for (int i = 0; i < items; ++i) {
        if (const int place = i * digit_threads + thread; place < size) {
          const Key key = staged[place];
          to.keys[targets[i] = place + moves[digit_of(key, shift)]] = key;
          if (shift + digit_bits < bits) atomicAdd(&of_row[digit_of(key, shift + digit_bits)], 1);
        }
      }
      if constexpr (has_indices) {
        auto* const indices = reinterpret_cast<int64_t*>(staged);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < items; ++i) {
          if (own_first + i * warp_size < size)
            indices[places[i]] = from.indices[first + own_first + i * warp_size];
        }
        __syncthreads();
#pragma unroll
        for (int i = 0; i < items; ++i) {
          if (const int place = i * digit_threads + thread; place < size)
            to.indices[targets[i]] = indices[place];
        }
      }
    }
    const SortedRows<Key> spare = from;
    from = to;
    to = spare;
  }
}

}  // namespace rankwise::gpu
