// A block goes down a band of rows of up to 32 columns, tile by tile, and each of its threads has a few rows
// of one column in a tile. Bands are so few that each block adds up the totals of those above it for itself.
#include <bit>

#include "kernels/primitives/prefix_sums.hpp"
#include "kernels/runtime/buffer.hpp"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/loops.hpp"

namespace rankwise::gpu {
namespace {

constexpr int band_threads = 512;
constexpr int rows_per_thread = 8;
// Going through more in one block takes longer than a second launch.
constexpr int most_tiles_of_a_lone_band = 2;

template <class T>
struct Bands {
  Matrix<T> cells;
  int width;
  int64_t rows;
  T* totals;  ///< [band][column]
};

/// A thread's place in its band.
struct Place {
  int64_t band;
  int64_t column;
  int row;  ///< Among those of threads.
  int rows;

  template <class T>
  __device__ explicit Place(const Bands<T>& bands)
      : band(blockIdx.y),
        column(int64_t{blockIdx.x} * bands.width + threadIdx.x % bands.width),
        row(threadIdx.x / bands.width),
        rows(band_threads / bands.width) {}
};

template <class T>
struct Sums {
  T above;
  T all;
};

/// Over the block's threads of one column. All threads call it.
template <class T>
__device__ Sums<T> sum_over_threads(T own, int width) {
  constexpr int warps = band_threads / warp_size;
  __shared__ T of_warps[warps][warp_size];
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  T through = own;
  for (int distance = width; distance < warp_size; distance *= 2) {
    const T above = __shfl_up_sync(~0U, through, distance);
    if (lane >= distance) through += above;
  }
  if (lane >= warp_size - width) of_warps[warp][lane % width] = through;
  __syncthreads();
  Sums<T> sums{through - own, 0};
#pragma unroll
  for (int other = 0; other < warps; ++other) {
    const T sum = of_warps[other][lane % width];
    sums = {sums.above + (other < warp ? sum : 0), sums.all + sum};
  }
  __syncthreads();
  return sums;
}

/// A thread's share of some rows of its column.
template <class T>
__device__ T sum_of_share(const T* cells, int64_t columns, Range rows, const Place& place) {
  T sum = 0;
  if (place.column >= columns) return sum;
#pragma unroll rows_per_thread
  for (int64_t row = rows.begin + place.row; row < rows.end; row += place.rows)
    sum += cells[row * columns + place.column];
  return sum;
}

/// Of all bands but the last.
template <class T>
__global__ void __launch_bounds__(band_threads) total_band(Bands<T> bands) {
  await_earlier_kernels();
  const Place place(bands);
  const int64_t columns = bands.cells.columns();
  const Range rows = Range{0, bands.rows}.shifted(place.band * bands.rows);
  const T total =
      sum_over_threads(sum_of_share(bands.cells.address(), columns, rows, place), bands.width).all;
  if (place.row == 0 && place.column < columns) bands.totals[place.band * columns + place.column] = total;
}

template <class T>
__global__ void __launch_bounds__(band_threads) sum_band(Bands<T> bands) {
  await_earlier_kernels();
  const Place place(bands);
  const Matrix<T> cells = bands.cells;
  const int64_t end = place.column < cells.columns() ? cells.rows() : 0;
  T start = 0;
  if (place.band > 0)
    start = sum_over_threads(sum_of_share(bands.totals, cells.columns(), {0, place.band}, place), bands.width)
                .all;

  for (int64_t tile = place.band * bands.rows; tile < min((place.band + 1) * bands.rows, cells.rows());
       tile += place.rows * rows_per_thread) {
    const int64_t first = tile + place.row * rows_per_thread;
    T values[rows_per_thread];
    T own = 0;
#pragma unroll
    for (int index = 0; index < rows_per_thread; ++index)
      own += values[index] = first + index + 1 < end ? cells(first + index, place.column) : 0;
    const Sums<T> sums = sum_over_threads(own, bands.width);
    T sum = start + sums.above;
#pragma unroll
    for (int index = 0; index < rows_per_thread; ++index) {
      if (first + index < end) cells(first + index, place.column) = sum;
      sum += values[index];
    }
    start += sums.all;
  }
}

}  // namespace

template <class T>
void sum_rows_above(Device& device, Matrix<T> cells) {
  const auto width = static_cast<int>(std::bit_ceil(std::min<uint64_t>(cells.columns(), warp_size)));
  const int64_t tile_rows = band_threads / width * rows_per_thread;
  const int64_t tiles = ceil_div(cells.rows(), tile_rows);
  const int64_t rows = tile_rows * (tiles <= most_tiles_of_a_lone_band ? tiles : ceil_div(tiles, tile_rows));
  const int64_t count = ceil_div(cells.rows(), rows);
  const Buffer<T> totals(device, (count - 1) * cells.columns());
  const auto run = [&](auto* kernel, int64_t bands) {
    launch(device.stream(), kernel, {dim3(ceil_div(cells.columns(), width), bands), band_threads},
           Bands<T>{cells, width, rows, totals.span().address()});
  };
  if (count > 1) run(total_band<T>, count - 1);
  run(sum_band<T>, count);
}

template void sum_rows_above(Device&, Matrix<uint32_t>);
template void sum_rows_above(Device&, Matrix<uint64_t>);

}  // namespace rankwise::gpu
