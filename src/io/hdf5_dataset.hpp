// The datasets of an HDF5 or netCDF-4 file, and what their attributes say.
#pragma once

#include <map>
#include <optional>

#include "src/io/hdf5.hpp"
#include "src/io/source.hpp"

namespace rankwise::io::hdf5 {

struct Dataset {
  std::string label;  ///< FILE:NAME, for messages.
  std::string name;
  Handle handle;
  Shape shape;

  Dataset(hid_t place, const std::string& path, const std::string& dataset_name);

  /// None unless it holds integers or floats of up to 64 bits. Booleans are integers.
  std::optional<ElementType> element_type() const;
  bool holds_text() const;
  /// As netCDF's type char does, whose words run along the last axis.
  bool holds_letters() const;
  /// Whether it is a netCDF dimension without values.
  bool is_bare_dimension() const;
  /// The dimension scale of an axis.
  std::optional<Dataset> scale(unsigned axis) const;
  std::string axis_label(unsigned axis) const;

  /// Empty if there is no such attribute, or it is not of that kind. A long double holds any 64-bit integer.
  std::vector<long double> number_attribute(const char* attribute) const;
  std::string text_attribute(const char* attribute) const;
  /// Of the root of its file.
  std::string file_attribute(const char* attribute) const;
  std::vector<long double> file_number_attribute(const char* attribute) const;

 private:
  std::string path_;
};

/// Those that `source` selects, or else all in its file, less those that `ignore` names.
/// Each rank opens them on its own.
std::vector<Dataset> open_datasets(const Source& source, const std::vector<std::string>& ignore,
                                   bool with_coordinates);
/// Refuses a source that leaves a choice.
Dataset open_dataset(const Source& source, const std::vector<std::string>& ignore);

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
