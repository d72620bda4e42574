// Numbers in an HDF5 dataset, with netCDF's conventions for missing and packed values applied.
#pragma once

#include <memory>

#include "src/io/array.hpp"
#include "src/io/source.hpp"

namespace rankwise::io {

std::unique_ptr<ArrayReader> open_hdf5_array(const Source& source, const ReadOptions& options);

}  // namespace rankwise::io
