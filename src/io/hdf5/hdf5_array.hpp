// Reads the numbers of an HDF5 dataset, past the library where their layout allows it.
#pragma once

#include "src/core/base/array.hpp"
#include "src/io/hdf5/hdf5.hpp"

namespace rankwise::io::hdf5 {

/// Adds the chunk shape to `description`.
ArrayPointer stored_numbers(Handle dataset, Array::Description description);

}  // namespace rankwise::io::hdf5
