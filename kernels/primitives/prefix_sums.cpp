#include "kernels/primitives/prefix_sums.hpp"

#include <numeric>
#include <span>

#include "build_info.hpp"
#include "kernels/runtime/buffer.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise {
namespace {

int64_t rows_per_band(const Stream& stream, int64_t columns) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::rows_per_band(columns);
  }
  return 512;
}

/// A lone column keeps its sum in a register.
template <class T>
void sum_column_band(const Bands<T>& bands, int64_t band) {
  const Range rows = Range{0, bands.rows}.shifted(band * bands.rows).within({0, bands.cells.rows()});
  T* const cells = bands.cells.address();
  if (rows.end == bands.cells.rows()) cells[rows.end - 1] = 0;
  const T start = bands.starts != nullptr ? bands.starts[band] : 0;
  if (bands.totals != nullptr) {
    bands.totals[band] = std::reduce(cells + rows.begin, cells + rows.end, start);
    return;
  }
  T sum = start;
  for (T& cell : std::span(cells + rows.begin, rows.size())) sum += std::exchange(cell, sum);
}

template <class T>
void sum_bands(Stream& stream, const Bands<T>& bands) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::sum_bands(stream, bands);
  }
  const Matrix<T> cells = bands.cells;
  const int64_t columns = cells.columns();
  for_each_task(stream, bands.count, cells.rows() * columns, [&](int64_t band) {
    if (columns == 1) return sum_column_band(bands, band);
    std::vector<T> sums(columns);
    if (bands.starts != nullptr) std::copy_n(bands.starts + band * columns, columns, sums.begin());
    for (int64_t row = band * bands.rows; row < std::min((band + 1) * bands.rows, cells.rows()); ++row) {
      for (int64_t column = 0; column < columns; ++column) {
        const T value = row + 1 < cells.rows() ? cells(row, column) : 0;
        if (bands.totals == nullptr) cells(row, column) = sums[column];
        sums[column] += value;
      }
    }
    if (bands.totals != nullptr) std::ranges::copy(sums, bands.totals + band * columns);
  });
}

}  // namespace

template <class T>
void sum_rows_above(Device& device, Matrix<T> cells) {  // NOLINT(misc-no-recursion): 4 deep
  if (cells.rows() * cells.columns() == 0) return;
  const int64_t rows = rows_per_band(device.stream(), cells.columns());
  const int64_t bands = ceil_div(cells.rows(), rows);
  const Buffer<T> of_bands(device, bands > 1 ? bands * cells.columns() : 0);
  T* const totals = bands > 1 ? of_bands.span().address() : nullptr;
  if (bands > 1) {
    sum_bands<T>(device.stream(), {cells, rows, bands - 1, totals, nullptr});
    sum_rows_above<T>(device, {totals, bands, cells.columns()});
  }
  sum_bands<T>(device.stream(), {cells, rows, bands, nullptr, totals});
}

template void sum_rows_above(Device&, Matrix<uint32_t>);
template void sum_rows_above(Device&, Matrix<uint64_t>);

}  // namespace rankwise
