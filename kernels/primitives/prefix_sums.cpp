#include "kernels/primitives/prefix_sums.hpp"

#include <numeric>
#include <span>

#include "build_info.hpp"
#include "kernels/runtime/buffer.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise {
namespace {

constexpr int64_t rows_per_band = 512;

/// One pass over the first `count` bands of rows. It totals each band into `totals`, or without those writes
/// its running sums, from `starts` or from 0.
template <class T>
struct Bands {
  Matrix<T> cells;
  int64_t count;
  T* totals;
  const T* starts;

  Range rows_of(int64_t band) const {
    return Range{0, rows_per_band}.shifted(band * rows_per_band).within({0, cells.rows()});
  }
};

/// A lone column keeps its sum in a register.
template <class T>
void sum_column_band(const Bands<T>& bands, int64_t band) {
  const Range rows = bands.rows_of(band);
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
  const Matrix<T> cells = bands.cells;
  const int64_t columns = cells.columns();
  for_each_task(stream, bands.count, cells.rows() * columns, [&](int64_t band) {
    if (columns == 1) return sum_column_band(bands, band);
    std::vector<T> sums(columns);
    if (bands.starts != nullptr) std::copy_n(bands.starts + band * columns, columns, sums.begin());
    const Range rows = bands.rows_of(band);
    for (int64_t row = rows.begin; row < rows.end; ++row) {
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
  if constexpr (built_with_cuda) {
    if (device.is_gpu()) return gpu::sum_rows_above(device, cells);
  }
  const int64_t bands = ceil_div(cells.rows(), rows_per_band);
  const Buffer<T> of_bands(device, bands > 1 ? bands * cells.columns() : 0);
  T* const totals = bands > 1 ? of_bands.span().address() : nullptr;
  if (bands > 1) {
    sum_bands<T>(device.stream(), {cells, bands - 1, totals, nullptr});
    sum_rows_above<T>(device, {totals, bands, cells.columns()});
  }
  sum_bands<T>(device.stream(), {cells, bands, nullptr, totals});
}

template void sum_rows_above(Device&, Matrix<uint32_t>);
template void sum_rows_above(Device&, Matrix<uint64_t>);

}  // namespace rankwise
