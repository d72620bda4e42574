// Which values of a dataset are missing, by its attributes, netCDF's defaults and the options.
#pragma once

#include "src/io/datasets/dataset.hpp"

namespace rankwise::io {

/// `stored` are the dataset's numbers, described with their packing and units. A value outside the valid
/// range is refused when it is read, unless the options say what to do with it.
ArrayPointer with_gaps(ArrayPointer stored, const Dataset& dataset, const ReadOptions& options);

}  // namespace rankwise::io
