// Running totals down the columns of a matrix.
#pragma once

#include "kernels/runtime/device.hpp"

namespace rankwise {

/// Each cell becomes the sum of those above it, modulo 2^32. The last row's own values do not matter.
/// Takes a five-hundredth as much memory again.
void sum_rows_above(Device& device, Matrix<uint32_t> cells);

/// One pass over the first `count` bands of `rows` each. It totals each band into `totals`, or without those
/// writes its running sums, from `starts` or from 0.
struct Bands {
  Matrix<uint32_t> cells;
  int64_t rows;
  int64_t count;
  uint32_t* totals;
  const uint32_t* starts;
};

namespace gpu {
int64_t rows_per_band(Matrix<uint32_t> cells);
void sum_bands(Stream& stream, const Bands& bands);
}  // namespace gpu

}  // namespace rankwise
