// The min-plus product of 64-bit entries. Few sums lower an entry, so floats that are rounded down rule out
// the others at about the speed of 32 bits, and only what is left is added exactly.
#pragma once

#include "kernels/apsp/min_plus.cuh"
#include "kernels/runtime/launch.cuh"

namespace rankwise::apsp::gpu {

inline constexpr int wide_depth = 32;  ///< Pivots a stage.

__device__ inline Quad<float> rounded_down(const Quad<uint64_t> entries) {
  Quad<float> floats;
#pragma unroll
  for (int i = 0; i < 4; ++i)
    floats.at[i] = entries.at[i] == unreachable<uint64_t> ? INFINITY : __ull2float_rd(entries.at[i]);
  return floats;
}

/// Floats that are not negative are in the order of their bits.
__device__ inline uint32_t least_sum(float a, float b) { return __float_as_uint(__fadd_rd(a, b)); }

/// A thread's 4 rows by `width` quads. Cell 4 * (width * i + q) + j is entry j of quad q in row i.
template <int width>
struct WideCells {
  Product<uint64_t> product;
  int64_t row;
  int64_t row_quad;
  int64_t column;  ///< Of the first quad.

  __device__ bool has(int q) const { return column + q * side < product.rows.columns(); }

  __device__ void relax(int cell, int64_t pivot) const {
    const int i = cell / (4 * width);
    const int64_t quad = column + cell / 4 % width * side;
    uint64_t& entry = product.rows(row + i, quad).at[cell % 4];
    const uint64_t sum =
        product.to_pivots(pivot, row_quad).at[i] + product.from_pivots(pivot, quad).at[cell % 4];
    if (sum < entry) entry = sum;
  }

  __device__ void relax_all(int64_t first_pivot) const {
#pragma unroll 1
    for (int q = 0; q < width && has(q); ++q) {
      Quad<uint64_t> best[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) best[i] = product.rows(row + i, column + q * side);
#pragma unroll 2
      for (int64_t pivot = first_pivot; pivot < first_pivot + wide_depth; ++pivot) {
        const Quad<uint64_t> a = product.to_pivots(pivot, row_quad);
        const Quad<uint64_t> b = product.from_pivots(pivot, column + q * side);
#pragma unroll
        for (int cell = 0; cell < 16; ++cell) {
          uint64_t& entry = best[cell / 4].at[cell % 4];
          entry = std::min(entry, a.at[cell / 4] + b.at[cell % 4]);
        }
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) product.rows(row + i, column + q * side) = best[i];
    }
  }
};

/// The pivot of the least sum, or -1 if the floats cannot tell it from another.
template <int width>
__device__ int clear_winner(const float* left, const float* right) {
  constexpr uint32_t margin = 4 * wide_depth;  // Covers the rounding, and the bits that name the pivot.
  uint32_t first = ~0U;
  uint32_t second = ~0U;
#pragma unroll 8
  for (int k = 0; k < wide_depth; ++k) {
    const uint32_t key =
        (least_sum(left[4 * side * k], right[4 * side * width * k]) & ~(wide_depth - 1U)) | k;
    second = min(second, max(first, key));
    first = min(first, key);
  }
  return second - first > margin ? static_cast<int>(first % wide_depth) : -1;
}

template <int width>
__global__ void __launch_bounds__(tile_threads, width == 2 ? 2 : 3)
    multiply_wide_tiles(Product<uint64_t> product) {
  await_earlier_kernels();
  constexpr int cells = 16 * width;
  __shared__ Quad<float> left[2][wide_depth][side];
  __shared__ Quad<float> right[2][wide_depth][width * side];

  const int x = threadIdx.x % side;
  const int y = threadIdx.x / side;
  const int64_t row_tile = int64_t{blockIdx.z} * band_tiles + blockIdx.x;
  if (row_tile * side >= product.to_pivots.columns()) return;
  const WideCells<width> own{product, kept_row(row_tile * tile_size, product.skipped) + 4 * y,
                             row_tile * side + y, int64_t{blockIdx.y} * width * side + x};

  uint32_t bounds[cells];  // Floats that no entry is above.
#pragma unroll
  for (int quad = 0; quad < cells / 4; ++quad) {
    Quad<uint64_t> entries{};
    if (own.has(quad % width))
      entries = product.rows(own.row + quad / width, own.column + quad % width * side);
#pragma unroll
    for (int j = 0; j < 4; ++j) bounds[4 * quad + j] = __float_as_uint(__ull2float_ru(entries.at[j]));
  }

  for (int first = 0, stage = 0; first < product.to_pivots.rows(); first += wide_depth, stage ^= 1) {
#pragma unroll
    for (int k = y; k < y + wide_depth; k += side) {
      left[stage][k][x] = rounded_down(product.to_pivots(first + k, row_tile * side + x));
#pragma unroll
      for (int q = 0; q < width; ++q) {
        right[stage][k][q * side + x] =
            rounded_down(product.from_pivots(first + k, own.column + (own.has(q) ? q * side : 0)));
      }
    }
    __syncthreads();

    uint32_t least[cells];
#pragma unroll
    for (int cell = 0; cell < cells; ++cell) least[cell] = bounds[cell];
#pragma unroll 4
    for (int k = 0; k < wide_depth; k += 2) {
      const Quad<float> a[2] = {left[stage][k][y], left[stage][k + 1][y]};
#pragma unroll
      for (int q = 0; q < width; ++q) {
        const Quad<float> b[2] = {right[stage][k][q * side + x], right[stage][k + 1][q * side + x]};
#pragma unroll
        for (int i = 0; i < 4; ++i) {
#pragma unroll
          for (int j = 0; j < 4; ++j) {
            uint32_t& cell = least[4 * (width * i + q) + j];
            cell = __vimin3_u32(cell, least_sum(a[0].at[i], b[0].at[j]), least_sum(a[1].at[i], b[1].at[j]));
          }
        }
      }
    }

    uint32_t suspects = 0;
#pragma unroll
    for (int cell = 0; cell < cells; ++cell) {
      if (least[cell] < bounds[cell]) suspects |= 1U << cell;
      bounds[cell] =
          min(bounds[cell], __float_as_uint(__fmul_ru(__uint_as_float(least[cell]), 1 + 0x1p-21F)));
    }
    bool is_unclear = __popc(suspects) > cells * 5 / 8;
    while (!__any_sync(~0U, is_unclear) && __any_sync(~0U, suspects != 0)) {
      if (suspects == 0) continue;
      const int cell = __ffs(suspects) - 1;
      suspects &= suspects - 1;
      const int k = clear_winner<width>(&left[stage][0][y].at[cell / (4 * width)],
                                        &right[stage][0][cell / 4 % width * side + x].at[cell % 4]);
      is_unclear = k < 0;
      if (!is_unclear) own.relax(cell, first + k);
    }
    if (is_unclear || suspects != 0) own.relax_all(first);
  }
}

template <>
inline void multiply(Stream& stream, const Product<uint64_t>& product, bool is_early) {
  const auto run = [&](auto kernel, int width) {
    launch(stream, kernel, {product.grid(width), tile_threads, 0, is_early}, product);
  };
  product.suits_double_width() ? run(multiply_wide_tiles<2>, 2) : run(multiply_wide_tiles<1>, 1);
}

}  // namespace rankwise::apsp::gpu
