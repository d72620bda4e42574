// The named arrays of an HDF5, netCDF or MATLAB file or a Zarr store, as they are stored.
#pragma once

#include "src/core/base/array.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

/// Both are empty if there is no such attribute.
struct Attribute {
  std::string text;
  std::vector<long double> numbers;  ///< A long double holds any 64-bit integer.

  bool is_real = false;  ///< Whether the numbers are of a float type.

  std::vector<std::string> words() const;
  /// With the numbers that its text lists, if it lists nothing else.
  Attribute as_numbers() const;
};

/// It keeps its file open. A failure of a library is bad input.
class Dataset {
 public:
  enum class Holds {
    numbers,
    text,
    letters,  ///< As netCDF's type char does, whose words may run along the last axis.
    records,
    other
  };

  std::string label;  ///< FILE:NAME, for messages.
  std::string name;
  Shape shape;
  Holds holds = Holds::other;
  ElementType type;  ///< Of numbers. Booleans are integers.
  std::string why_no_numbers = "does not hold integers or floats of up to 64 bits";
  bool is_scale = false;

  Dataset() = default;
  Dataset(const Dataset&) = delete;
  Dataset& operator=(const Dataset&) = delete;
  virtual ~Dataset() = default;

  bool holds_text() const { return holds == Holds::text || holds == Holds::letters; }
  /// Whether it is a netCDF dimension without values.
  bool is_bare_dimension() const { return attribute("NAME").text.starts_with(bare_dimension_name); }

  /// Its numbers, described only by shape, type and chunk shape. It outlives the dataset.
  virtual ArrayPointer numbers() const = 0;
  /// In C order. They need not be UTF-8.
  virtual std::vector<std::string> texts() const = 0;
  virtual Attribute attribute(const char* attribute_name) const = 0;
  /// The dataset that names an axis and gives its coordinate, if there is one.
  virtual std::unique_ptr<Dataset> scale(unsigned axis) const = 0;
  virtual std::string axis_label(unsigned axis) const = 0;
  virtual std::vector<std::string> attribute_names() const { return {}; }
  /// One that an attribute of this one names. Null if there is none.
  virtual std::unique_ptr<Dataset> sibling(const std::string& /*sibling_name*/) const { return nullptr; }
  /// Whether netCDF has written it, and so has put a default in the cells that were never written.
  virtual bool is_netcdf() const { return false; }

  static constexpr const char* bare_dimension_name = "This is a netCDF dimension but not a netCDF variable.";
};

using DatasetPointer = std::unique_ptr<Dataset>;

/// Each rank opens it on its own.
class DatasetFile {
 public:
  explicit DatasetFile(std::string path) : path_(std::move(path)) {}
  DatasetFile(const DatasetFile&) = delete;
  DatasetFile& operator=(const DatasetFile&) = delete;
  virtual ~DatasetFile() = default;

  /// Whether the first bytes are those of a format that `open` takes.
  static bool is_one(const std::string& path);
  static std::unique_ptr<DatasetFile> open(const std::string& path);

  const std::string& path() const { return path_; }
  virtual std::vector<std::string> names() const = 0;
  /// Null if there is none.
  virtual DatasetPointer find(const std::string& name) const = 0;
  virtual Attribute attribute(const char* name) const = 0;

  /// Those that are selected, or else all, less those that `ignore` names. Refuses to return none.
  std::vector<DatasetPointer> choose(const std::vector<std::string>& selection,
                                     const std::vector<std::string>& ignore = {},
                                     bool with_coordinates = false) const;
  /// Refuses options that leave a choice.
  DatasetPointer choose_one(const std::vector<std::string>& selection,
                            const std::vector<std::string>& ignore = {}) const;

 private:
  std::vector<DatasetPointer> all(bool with_coordinates) const;
  DatasetPointer require(const std::string& name) const;

  std::string path_;
};

}  // namespace rankwise::io
