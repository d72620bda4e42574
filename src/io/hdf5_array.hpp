// Numbers in an HDF5 dataset, described by netCDF's conventions for missing and packed values and for axes.
#pragma once

#include "src/io/array.hpp"
#include "src/io/hdf5_dataset.hpp"

namespace rankwise::io {

ArrayPointer hdf5_array(hdf5::Dataset dataset, const ReadOptions& options);

/// Of any dataset, of text too.
std::vector<Axis> hdf5_axes(const hdf5::Dataset& dataset);

}  // namespace rankwise::io
