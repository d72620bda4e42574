// Keys and values whose places are given by auxiliary latitudes and longitudes, as on an ocean model's grid.
#pragma once

#include "src/core/base/array.hpp"

namespace rankwise::io {

/// If both have such coordinates, the key at each place of the values, with their axes there. `axes` are
/// those of the values for each of the key's. Refuses places that differ.
ArrayPointer on_curved_grid_of(const Array::Description& values, ArrayPointer key,
                               const std::vector<int64_t>& axes);

}  // namespace rankwise::io
