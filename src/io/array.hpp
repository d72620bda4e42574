// An array of numbers, whatever file it comes from.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "kernels/primitives/columns.hpp"
#include "src/io/box.hpp"
#include "src/io/column.hpp"

namespace rankwise::io {

/// The values along an axis, with the text attributes that say what they mean.
struct Coordinate {
  Column values;
  Attributes attributes;
};

struct Axis {
  std::string name;   ///< Empty if the file gives none.
  int64_t first = 0;  ///< The file's index of what is index 0 here.
  std::optional<Coordinate> coordinate = {};
  bool is_time = false;

  bool has_coordinate_of(const Axis& other) const {
    if (!coordinate || !other.coordinate) return !coordinate && !other.coordinate;
    return coordinate->attributes.at("units") == other.coordinate->attributes.at("units") &&
           are_same(coordinate->values, other.coordinate->values);
  }
};

/// Such as "days since 1850-01-01".
inline bool are_time_units(const std::string& units) { return units.find(" since ") != std::string::npos; }

/// The attribute that gives the position of a time axis which has no coordinate to tell it by.
inline constexpr const char* time_axis_mark = "rankwise_time_axis";

/// Where the columns of an array stand in a table.
struct TableOrigin {
  int64_t width = 0;  ///< Of the whole text table, and 0 for datasets side by side.
  std::vector<int64_t> positions;
  std::vector<std::string> names;  ///< As its header has them. None without one.
  bool has_decimal_commas = false;
};

class Array {
 public:
  struct Description {
    std::string label;  ///< For messages.
    std::string name;   ///< For results.
    Shape shape;
    ElementType type;
    /// The bits of the integer that stands for a missing one. A missing float is NaN.
    std::optional<uint64_t> marker = {};
    std::optional<Packing> packing = {};
    std::string units = {};
    std::string calendar = {};
    std::vector<Axis> axes = std::vector<Axis>(shape.size());
    int64_t row_axis = 0;
    /// Of a table, which has one axis if it has one column.
    std::vector<std::string> column_names = {};
    /// The shape of the chunks that are inflated as a whole, if there are such.
    Shape grain = {};
    std::optional<TableOrigin> origin = {};

    /// The attributes of a result that has values of this kind.
    Attributes meaning() const { return {{"units", units}, {"calendar", calendar}}; }
    KeyFormat key_format(bool descending = false) const { return KeyFormat::of(type, marker, descending); }
  };

  explicit Array(Description description) : description_(std::move(description)) {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  virtual ~Array() = default;

  const Description& description() const { return description_; }

  /// Fills `to`, in host memory, with the elements of `box`, which is not empty.
  virtual void read(const Box& box, std::byte* to, int threads) = 0;

 private:
  Description description_;
};

using ArrayPointer = std::unique_ptr<Array>;

/// T is as wide as the elements.
template <class T>
std::vector<T> read_values(Array& array, const Box& box, int threads) {
  std::vector<T> values(volume(box));
  if (!values.empty()) array.read(box, reinterpret_cast<std::byte*>(values.data()), threads);
  return values;
}

}  // namespace rankwise::io
