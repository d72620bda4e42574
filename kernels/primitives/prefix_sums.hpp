// Running totals down the columns of a matrix.
#pragma once

#include "kernels/runtime/device.hpp"

namespace rankwise {

/// Each cell becomes the sum of those above it, modulo 2^32. The last row's own values do not matter.
/// Takes a thirtieth as much memory again.
void sum_rows_above(Device& device, Matrix<uint32_t> cells);

}  // namespace rankwise
