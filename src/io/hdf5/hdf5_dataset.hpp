// The datasets of an HDF5 file, which netCDF-4 and MATLAB 7.3 files are too.
#pragma once

#include "src/io/datasets/dataset.hpp"
#include "src/io/hdf5/hdf5.hpp"

namespace rankwise::io::hdf5 {

std::unique_ptr<DatasetFile> open_file(const std::string& path);

/// Of any object.
Attribute read_attribute(hid_t object, const char* name);

class PlainDataset : public Dataset {
 public:
  PlainDataset(Handle handle, std::string path, const std::string& dataset_name);

  ArrayPointer numbers() const override;
  std::vector<std::string> texts() const override;
  Attribute attribute(const char* attribute_name) const override;
  DatasetPointer scale(unsigned axis) const override;
  std::string axis_label(unsigned axis) const override;
  std::vector<std::string> attribute_names() const override;
  DatasetPointer sibling(const std::string& sibling_name) const override;
  bool is_netcdf() const override;

  const Handle& handle() const { return handle_; }
  /// For a dataset that is going to be read. Chunks that were never written count as fill values, but not
  /// without end.
  void require_stored(double element_bytes, double unstored_bytes) const;

 private:
  Handle handle_;
  std::string path_;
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
