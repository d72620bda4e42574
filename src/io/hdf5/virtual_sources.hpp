// HDF5 reads the part of a virtual dataset whose source is absent as fill values, without a word.
#pragma once

#include <string>

#include "src/io/hdf5/hdf5.hpp"

namespace rankwise::io::hdf5 {

/// Refuses a virtual dataset that lacks one of its source files or datasets.
void require_sources(hid_t dataset, const std::string& label);

}  // namespace rankwise::io::hdf5
