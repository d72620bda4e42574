// The latitudes of an array's cells, for weights by area.
#pragma once

#include "src/core/base/array.hpp"

namespace rankwise::io {

/// The axes along which the latitude of its cells varies. Empty if it has none.
std::vector<int64_t> axes_of_latitude(const Array::Description& array);

/// In float64, and with those axes. Refuses an array without latitudes in degrees.
ArrayPointer cosines_of_latitude(const Array::Description& array);

}  // namespace rankwise::io
