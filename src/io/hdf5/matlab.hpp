// The variables of a MATLAB 7.3 file. It is HDF5, with the axes of every array in reverse order.
#pragma once

#include "src/io/hdf5/hdf5_dataset.hpp"

namespace rankwise::io::hdf5 {

/// For an object that has a MATLAB_class. Null for a struct, whose fields are variables of their own.
DatasetPointer open_matlab_variable(Handle object, const std::string& path, const std::string& name);

/// Whether a name lies where MATLAB keeps the contents of cells and objects.
inline bool is_matlab_store(std::string_view name) {
  return name.starts_with("#refs#") || name.starts_with("#subsystem#");
}
bool is_part_of_sparse_matrix(hid_t file, const std::string& name);

}  // namespace rankwise::io::hdf5
