// An array of numbers, in a file or in memory.
#pragma once

#include <algorithm>
#include <bit>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>

#include "kernels/primitives/columns.hpp"
#include "rankwise/source.hpp"
#include "src/core/base/box.hpp"
#include "src/core/base/column.hpp"

namespace rankwise {

/// The values along an axis, with the text attributes that say what they mean.
struct Coordinate {
  Column values;
  Attributes attributes;

  std::string attribute(const char* name) const {
    return attributes.contains(name) ? attributes.at(name) : "";
  }
};

/// One that a variable names besides those of its axes: a scalar, the places of stations, or a curved grid.
struct AuxiliaryCoordinate {
  std::string name;
  std::vector<std::string> axes;  ///< The names of some of the variable's.
  Shape shape;
  Attributes attributes;
  std::function<Column()> read;  ///< In C order.
};

/// The variable whose attributes say how a grid is projected.
struct GridMapping {
  std::string name;
  Attributes texts;
  std::map<std::string, std::vector<double>> numbers;
};

struct Axis {
  std::string name;   ///< Empty if the file gives none.
  int64_t first = 0;  ///< The file's index of what is index 0 here.
  std::optional<Coordinate> coordinate = {};
  bool is_time = false;
  /// Of a table: the file's numbers of its rows of empty cells, in order.
  std::vector<int64_t> empty_rows = {};
  bool lacks_empty_rows = false;  ///< Otherwise they are there, as missing values.

  /// The file's index of what is `index` here.
  int64_t number(int64_t index) const {
    if (!lacks_empty_rows) return first + index;
    // The gap at `place` has `gap - place` other rows above it, which never falls.
    const auto is_above = [&](const int64_t& gap) {
      return gap - (&gap - empty_rows.data()) <= first + index;
    };
    return first + index + (std::ranges::partition_point(empty_rows, is_above) - empty_rows.begin());
  }

  bool has_coordinate_of(const Axis& other) const {
    if (!coordinate || !other.coordinate) return !coordinate && !other.coordinate;
    return coordinate->attribute("units") == other.coordinate->attribute("units") &&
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
    Shape chunk_shape = {};
    std::optional<TableOrigin> origin = {};
    /// Whether an integer may lose digits on becoming float64.
    bool may_round = false;
    std::vector<AuxiliaryCoordinate> auxiliaries = {};
    std::optional<GridMapping> grid_mapping = {};
    /// Whether `marker` is just netCDF's default fill, which seldom occurs.
    bool has_default_marker = false;

    /// The rows that each rank has at hand: those of axis 0 in a reader, and of the row axis in a job. Empty
    /// if all have all.
    std::vector<Range> shards = {};
    bool is_confined = false;  ///< Whether a rank cannot read the rows of others at all.

    Names names = {};  ///< A caller's, which go before those above.

    /// The attributes of a result that has values of this kind.
    Attributes meaning() const { return {{"units", units}, {"calendar", calendar}}; }
    /// For messages.
    int64_t row_number(int64_t row) const { return names.row ? names.row(row) : axes[row_axis].number(row); }

    KeyFormat key_format(bool descending = false) const { return KeyFormat::of(type, marker, descending); }
  };

  explicit Array(Description description) : description_(std::move(description)) {}
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  virtual ~Array() = default;

  const Description& description() const { return description_; }

  /// Fills `to`, in host memory, with the elements of `box`, which is not empty.
  virtual void read(const Box& box, std::byte* to, int threads) = 0;
  /// Queues the same into device memory. False if the elements do not lie there, and must be read.
  virtual bool copy_on_device(const Box& /*box*/, std::byte* /*to*/) { return false; }
  /// Where kernels can read `box` in place, dense and in C order. Otherwise null.
  virtual std::byte* find_on_device(const Box& /*box*/) { return nullptr; }

 private:
  Description description_;
};

using ArrayPointer = std::unique_ptr<Array>;

/// The name of the cell at `offset` among all axes of `array` but `axis`: a table's column, an index, or
/// several in brackets.
std::string name_column(const Array::Description& array, int64_t axis, int64_t offset);

/// A marker as the number that callers know, and back.
std::optional<int64_t> missing_of(ElementType type, std::optional<uint64_t> marker);
std::optional<uint64_t> marker_of(ElementType type, std::optional<int64_t> missing);

/// T is as wide as the elements.
template <class T>
std::vector<T> read_values(Array& array, const Box& box, int threads) {
  std::vector<T> values(volume(box));
  if (!values.empty()) array.read(box, reinterpret_cast<std::byte*>(values.data()), threads);
  return values;
}

}  // namespace rankwise
