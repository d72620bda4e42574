// The min-plus matrix product, where the dense method spends its time.
#pragma once

#include <cuda_pipeline_primitives.h>

#include "kernels/apsp/closure.hpp"
#include "kernels/runtime/indexing.hpp"
#include "kernels/runtime/launch.cuh"

namespace rankwise::apsp::gpu {

// A block is a square of threads. Each holds 4 rows by one or two quads of words, a tile's width apart.
inline constexpr int side = tile_size / 4;
inline constexpr int tile_threads = side * side;
// Tiles are visited in bands this many high, so that a band's share of both operands stays in L2.
inline constexpr int band_tiles = 16;
// Below this many double-width tiles, single ones spread better over the multiprocessors.
inline constexpr int64_t tiles_for_double_width = 1024;

template <class W>
struct alignas(16) Quad {
  W at[4];
};

template <class T>
__device__ Word<T> add_min(Word<T> a, Word<T> b, Word<T> best) {
  if constexpr (sizeof(T) == 2) {
    return __viaddmin_u16x2(a, b, best);
  } else if constexpr (sizeof(T) == 4) {
    return __viaddmin_u32(a, b, best);
  } else {
    return std::min(a + b, best);
  }
}

/// Takes in two pivots at once.
///
/// On Hopper the fused add-min runs on the integer pipe and leaves the multiply-add pipe idle. So for half
/// of the cells the sums are computed there, as products with a `one` that the compiler cannot fold away,
/// and the integer pipe takes both in a single three-way minimum. A larger share runs out of register
/// ports. Packed halves cannot carry into each other, since no entry passes half its range.
template <class T>
__device__ Word<T> relax_cell(Word<T> best, Word<T> a0, Word<T> b0, Word<T> a1, Word<T> b1,
                              [[maybe_unused]] bool on_both_pipes, [[maybe_unused]] uint32_t one) {
#if __CUDA_ARCH__ >= 900
  if constexpr (sizeof(T) == 2) {
    if (on_both_pipes) return __vimin3_u16x2(best, a0 * one + b0, a1 * one + b1);
  } else if constexpr (sizeof(T) == 4) {
    if (on_both_pipes) return __vimin3_u32(best, a0 * one + b0, a1 * one + b1);
  }
#endif
  return add_min<T>(a1, b1, add_min<T>(a0, b0, best));
}

template <class W>
__device__ void copy_async(Quad<W>& to, const Quad<W>& from) {
#pragma unroll
  for (int offset = 0; offset < sizeof(Quad<W>); offset += 16) {
    __pipeline_memcpy_async(reinterpret_cast<char*>(&to) + offset,
                            reinterpret_cast<const char*>(&from) + offset, 16);
  }
}

template <class T>
struct Product {
  using Quads = Quad<Word<T>>;

  Matrix<Quads> rows;
  Range skipped;
  Matrix<const Quads> to_pivots;    ///< [pivot][kept row], in filled words.
  Matrix<const Quads> from_pivots;  ///< [pivot][column].

  int64_t row_tiles() const { return to_pivots.columns() / side; }
  bool suits_double_width() const {
    return row_tiles() * (rows.columns() / side) / 2 >= tiles_for_double_width;
  }
  dim3 grid(int width) const {
    return dim3(std::min<int64_t>(row_tiles(), band_tiles), ceil_div(rows.columns(), side * width),
                ceil_div(row_tiles(), band_tiles));
  }
};

template <class T, int width>
__global__ void __launch_bounds__(tile_threads, 2) multiply_tiles(Product<T> product, uint32_t one) {
  await_earlier_kernels();
  using Quads = Quad<Word<T>>;
  constexpr int depth = 32;  // Pivots a stage: two stages then fill 48 KiB.
  __shared__ Quads left[2][depth][side];
  __shared__ Quads right[2][depth][width * side];

  const int x = threadIdx.x % side;
  const int y = threadIdx.x / side;
  const int64_t row_tile = int64_t{blockIdx.z} * band_tiles + blockIdx.x;
  if (row_tile * side >= product.to_pivots.columns()) return;
  const int64_t row = kept_row(row_tile * tile_size, product.skipped) + 4 * y;
  const int64_t column = int64_t{blockIdx.y} * width * side + x;

  const Quads* next_left = &product.to_pivots(y, row_tile * side + x);
  const Quads* next_right = &product.from_pivots(y, column);
  const auto start_loading = [&](int stage) {
#pragma unroll
    for (int k = 0; k < depth; k += side) {
      copy_async(left[stage][k + y][x], *next_left);
#pragma unroll
      for (int q = 0; q < width; ++q) copy_async(right[stage][k + y][q * side + x], next_right[q * side]);
      next_left += side * product.to_pivots.columns();
      next_right += side * product.from_pivots.columns();
    }
    __pipeline_commit();
  };

  start_loading(0);
  Quads best[4][width];
#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int q = 0; q < width; ++q) best[i][q] = product.rows(row + i, column + q * side);
  }

  // One stage is multiplied while the next arrives.
  for (int left_to_do = static_cast<int>(product.to_pivots.rows() / depth), stage = 0; left_to_do-- > 0;
       stage ^= 1) {
    __pipeline_wait_prior(0);
    __syncthreads();
    if (left_to_do > 0) start_loading(stage ^ 1);
#pragma unroll 8
    for (int k = 0; k < depth; k += 2) {
      Quads a[2];
      Quads b[2][width];
#pragma unroll
      for (int h = 0; h < 2; ++h) {
        a[h] = left[stage][k + h][y];
#pragma unroll
        for (int q = 0; q < width; ++q) b[h][q] = right[stage][k + h][q * side + x];
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) {
#pragma unroll
        for (int j = 0; j < 4 * width; ++j) {
          Word<T>& cell = best[i][j / 4].at[j % 4];
          cell = relax_cell<T>(cell, a[0].at[i], b[0][j / 4].at[j % 4], a[1].at[i], b[1][j / 4].at[j % 4],
                               j % 2 == 0, one);
        }
      }
    }
  }

#pragma unroll
  for (int i = 0; i < 4; ++i) {
#pragma unroll
    for (int q = 0; q < width; ++q) product.rows(row + i, column + q * side) = best[i][q];
  }
}

/// rows = min(rows, to_pivots ⊗ from_pivots). Neither operand may overlap a row that is kept.
template <class T>
void multiply(Stream& stream, const Product<T>& product, bool is_early = false) {
  const auto run = [&](auto kernel, int width) {
    launch(stream, kernel, {product.grid(width), tile_threads, 0, is_early}, product, 1U);
  };
  product.suits_double_width() ? run(multiply_tiles<T, 2>, 2) : run(multiply_tiles<T, 1>, 1);
}

}  // namespace rankwise::apsp::gpu
