// The GPU side of loops.hpp.
#pragma once

#include <cstring>

#include "kernels/runtime/indexing.hpp"
#include "kernels/runtime/launch.cuh"

namespace rankwise::gpu {

inline constexpr int warp_size = 32;
inline constexpr int loop_threads = 128;
inline constexpr int cells_per_thread = 8;
// Fewer cells do not fill the GPU, and get a thread each.
inline constexpr int64_t many_cells = 1 << 18;
inline constexpr int64_t most_blocks_in_y = 65535;

template <class Body>
__global__ void __launch_bounds__(loop_threads)
    visit_cells(int64_t rows, int64_t columns, int turns, Body body) {
  await_earlier_kernels();
  const int64_t first = int64_t{blockIdx.x} * loop_threads * turns + threadIdx.x;
  for (int64_t row = blockIdx.y; row < rows; row += gridDim.y) {
#pragma unroll 4
    for (int turn = 0; turn < turns; ++turn) {
      if (const int64_t column = first + turn * loop_threads; column < columns) body(row, column);
    }
  }
}

template <class Body>
void for_each_cell(Stream& stream, int64_t rows, int64_t columns, const Body& body) {
  const int turns = rows * columns < many_cells ? 1 : cells_per_thread;
  const dim3 grid(ceil_div(columns, loop_threads * turns), std::min(rows, most_blocks_in_y));
  launch(stream, visit_cells<Body>, {grid, loop_threads}, rows, columns, turns, body);
}

/// Lane 0 ends with the states of all lanes merged.
template <class State>
__device__ void merge_across_warp(State& state) {
  static_assert(sizeof(State) % sizeof(int) == 0);
  for (int distance = warp_size / 2; distance > 0; distance /= 2) {
    int words[sizeof(State) / sizeof(int)];
    memcpy(words, &state, sizeof(State));
    for (int& word : words) word = __shfl_xor_sync(~0U, word, distance);
    State other;
    memcpy(&other, words, sizeof(State));
    state.merge(other);
  }
}

template <class State, class Body>
__global__ void __launch_bounds__(loop_threads) fold_rows(Span<State> results, int64_t columns, Body body) {
  await_earlier_kernels();
  constexpr int warps = loop_threads / warp_size;
  __shared__ alignas(State) unsigned char storage[warps * sizeof(State)];
  auto* of_warp = reinterpret_cast<State*>(storage);

  State state{};
#pragma unroll 4
  for (int64_t column = threadIdx.x; column < columns; column += loop_threads)
    body(state, blockIdx.x, column);

  merge_across_warp(state);
  if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = state;
  __syncthreads();
  if (threadIdx.x != 0) return;
  for (int warp = 1; warp < warps; ++warp) state.merge(of_warp[warp]);
  results[blockIdx.x] = state;
}

template <class State, class Body>
void reduce_rows(Stream& stream, Span<State> results, int64_t columns, const Body& body) {
  launch(stream, fold_rows<State, Body>, {results.size(), loop_threads}, results, columns, body);
}

}  // namespace rankwise::gpu
