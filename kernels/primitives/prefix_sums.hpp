// Running totals down the columns of a matrix, of uint32 or uint64.
#pragma once

#include "kernels/runtime/device.hpp"

namespace rankwise {

/// Each cell becomes the sum of those above it, which may wrap round. The last row's own values do not
/// matter. Takes under a hundredth as much memory again.
template <class T>
void sum_rows_above(Device& device, Matrix<T> cells);

namespace gpu {
template <class T>
void sum_rows_above(Device& device, Matrix<T> cells);
}  // namespace gpu

}  // namespace rankwise
