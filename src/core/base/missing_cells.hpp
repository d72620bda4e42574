// Looks through an array on the host for missing values.
#pragma once

#include "src/core/base/array.hpp"

namespace rankwise {

struct MissingCells {
  int64_t count = 0;
  Shape first;  ///< In C order.
};

MissingCells find_missing(Array& array, const Box& box, int threads);

}  // namespace rankwise
