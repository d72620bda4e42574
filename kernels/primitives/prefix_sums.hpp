// Running totals down the columns of a matrix, of uint32 or uint64.
#pragma once

#include "kernels/runtime/device.hpp"

namespace rankwise {

/// Each cell becomes the sum of those above it, which may wrap round. The last row's own values do not
/// matter. Takes a five-hundredth as much memory again.
template <class T>
void sum_rows_above(Device& device, Matrix<T> cells);

/// One pass over the first `count` bands of `rows` each. It totals each band into `totals`, or without those
/// writes its running sums, from `starts` or from 0.
template <class T>
struct Bands {
  Matrix<T> cells;
  int64_t rows;
  int64_t count;
  T* totals;
  const T* starts;
};

namespace gpu {
int64_t rows_per_band(int64_t columns);
template <class T>
void sum_bands(Stream& stream, const Bands<T>& bands);
}  // namespace gpu

}  // namespace rankwise
