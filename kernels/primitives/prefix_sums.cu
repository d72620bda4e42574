// A block takes a band of rows of up to 32 columns, and each of its threads a few rows of one column.
#include <bit>

#include "kernels/primitives/prefix_sums.hpp"
#include "kernels/runtime/cuda.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::gpu {
namespace {

constexpr int band_threads = 1024;
constexpr int rows_per_thread = 16;

int band_width(int64_t columns) {
  return static_cast<int>(std::bit_ceil(std::min<uint64_t>(columns, warp_size)));
}

template <class T>
__global__ void __launch_bounds__(band_threads) sum_band(Bands<T> bands, int width) {
  __shared__ T of_warps[band_threads / warp_size][warp_size];
  const Matrix<T> cells = bands.cells;
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const int64_t across = ceil_div(cells.columns(), width);
  const int64_t band = blockIdx.x / across;
  const int64_t column = blockIdx.x % across * width + lane % width;
  const int64_t first = band * bands.rows + threadIdx.x / width * rows_per_thread;
  const bool is_inside = column < cells.columns();

  T values[rows_per_thread];
  T own = 0;
#pragma unroll
  for (int index = 0; index < rows_per_thread; ++index)
    own += values[index] = is_inside && first + index + 1 < cells.rows() ? cells(first + index, column) : 0;
  T through = own;
  for (int distance = width; distance < warp_size; distance *= 2) {
    const T above = __shfl_up_sync(~0U, through, distance);
    if (lane >= distance) through += above;
  }
  if (lane >= warp_size - width) of_warps[warp][lane % width] = through;
  __syncthreads();
  if (!is_inside) return;
  for (int above = 0; above < warp; ++above) through += of_warps[above][lane % width];

  const int64_t place = band * cells.columns() + column;
  if (bands.totals != nullptr) {
    if (threadIdx.x >= band_threads - width) bands.totals[place] = through;
    return;
  }
  T sum = through - own + (bands.starts != nullptr ? bands.starts[place] : 0);
#pragma unroll
  for (int index = 0; index < rows_per_thread; ++index) {
    if (first + index < cells.rows()) cells(first + index, column) = sum;
    sum += values[index];
  }
}

}  // namespace

int64_t rows_per_band(int64_t columns) { return band_threads / band_width(columns) * rows_per_thread; }

template <class T>
void sum_bands(Stream& stream, const Bands<T>& bands) {
  const int width = band_width(bands.cells.columns());
  sum_band<<<bands.count * ceil_div(bands.cells.columns(), width), band_threads, 0, cuda_stream(stream)>>>(
      bands, width);
  check_launch();
}

template void sum_bands(Stream&, const Bands<uint32_t>&);
template void sum_bands(Stream&, const Bands<uint64_t>&);

}  // namespace rankwise::gpu
