// Opens the dataset that a source selects in an HDF5 or netCDF-4 file.
#pragma once

#include "src/io/hdf5.hpp"
#include "src/io/source.hpp"

namespace rankwise::io::hdf5 {

struct Dataset {
  std::string label;  ///< FILE:NAME, for messages.
  Handle file;
  Handle handle;
  std::vector<int64_t> shape;

  /// Without a selection, the file's only dataset, coordinates aside. Each rank opens it on its own.
  static Dataset open(const Source& source);

  /// Empty if there is no such attribute, or it is not of that kind. A long double holds any 64-bit integer.
  std::vector<long double> number_attribute(const char* name) const;
  std::string text_attribute(const char* name) const;
};

/// Runs `read`, and turns a failure of the library into bad input.
template <class Read>
auto reading(const std::string& label, Read read) {
  try {
    return read();
  } catch (const Error& error) {
    throw bad_input("{} cannot be read as HDF5: {}", label, error.what());
  }
}

}  // namespace rankwise::io::hdf5
