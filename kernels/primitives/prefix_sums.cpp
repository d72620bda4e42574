#include "kernels/primitives/prefix_sums.hpp"

#include "kernels/runtime/buffer.hpp"
#include "kernels/runtime/tasks.hpp"

namespace rankwise {
namespace {

constexpr int64_t rows_per_band = 32;

/// Totals a band into `totals`, or without those writes its running sums, from `starts` or from 0.
struct SumBand {
  Matrix<uint32_t> cells;
  uint32_t* totals;
  const uint32_t* starts;

  RANKWISE_PORTABLE void operator()(int64_t task) const {
    const int64_t first = task / cells.columns() * rows_per_band;
    const int64_t column = task % cells.columns();
    uint32_t values[rows_per_band];
    for (int64_t index = 0; index < rows_per_band; ++index)
      values[index] = first + index + 1 < cells.rows() ? cells(first + index, column) : 0;
    uint32_t sum = starts != nullptr ? starts[task] : 0;
    for (int64_t index = 0; index < rows_per_band; ++index) {
      if (totals == nullptr && first + index < cells.rows()) cells(first + index, column) = sum;
      sum += values[index];
    }
    if (totals != nullptr) totals[task] = sum;
  }
};

}  // namespace

void sum_rows_above(Device& device, Matrix<uint32_t> cells) {  // NOLINT(misc-no-recursion): 7 deep
  const int64_t bands = ceil_div(cells.rows(), rows_per_band);
  const int64_t size = cells.rows() * cells.columns();
  const Buffer<uint32_t> of_bands(device, bands > 1 ? bands * cells.columns() : 0);
  uint32_t* const totals = bands > 1 ? of_bands.span().address() : nullptr;
  if (bands > 1) {
    for_each_task(device.stream(), (bands - 1) * cells.columns(), size, SumBand{cells, totals, nullptr});
    sum_rows_above(device, {totals, bands, cells.columns()});
  }
  for_each_task(device.stream(), bands * cells.columns(), size, SumBand{cells, nullptr, totals});
}

}  // namespace rankwise
