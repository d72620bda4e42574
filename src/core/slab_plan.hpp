// How the columns of an array are cut into slabs that fit, and dealt to the ranks.
#pragma once

#include <string>

#include "src/core/base/array.hpp"
#include "src/core/base/context.hpp"

namespace rankwise {

/// An array as columns that run along one of its axes. A slab is a box of its other axes.
struct AxisLayout {
  Shape shape;
  int64_t axis = 0;
  Shape chunk_shape = {};
  std::vector<Range> shards = {};  ///< As an array's description has them.
  /// Whether all of it can be read in place, so that larger parts cost no memory.
  bool is_on_device = false;

  static AxisLayout of(const Array::Description& array) {
    return {array.shape, array.row_axis, array.chunk_shape, array.shards};
  }

  static AxisLayout of(Array& array) {
    AxisLayout layout = of(array.description());
    layout.is_on_device = array.find_on_device(whole(layout.shape)) != nullptr;
    return layout;
  }

  /// Where ranks share out the rows: this rank's, and the most that any has.
  Range own_rows(const World& world) const;
  int64_t most_rows(const World& world) const;

  int64_t rows() const { return shape[axis]; }
  Shape other_axes() const { return without_axis(shape, axis); }
  int64_t columns() const { return volume(other_axes()); }

  Box box(const Box& slab, Range row_range) const { return with_axis(slab, axis, row_range); }
  /// That box as it lies in device memory.
  Columns in_memory(std::byte* address, const KeyFormat& format, const Box& slab, int64_t row_count) const;
};

struct SlabPlan {
  /// Whether every rank takes every slab, and only some of its rows. Otherwise it has slabs of its own.
  bool is_spread = false;
  std::vector<Box> slabs;  ///< This rank's.
  int64_t widest = 0;      ///< The columns of the largest of them.
  Range rows;
  std::vector<Range> batches;  ///< Of `rows`: those in memory at one time.
  int64_t spare_bytes = 0;     ///< Of a rank's memory, beside what the slabs need.

  /// Those of the array that this rank reads.
  std::vector<Box> boxes(const AxisLayout& array) const;
  std::string describe(const AxisLayout& array) const;
};

/// What a job needs of a rank's memory.
struct Needs {
  int64_t fixed = 0;
  int64_t per_column = 0;
  bool writes_many_rows = false;  ///< Then a narrow slab is written in many short runs.

  int64_t columns_within(int64_t memory) const { return (memory - fixed) / per_column; }
};

/// Whole columns, in slabs that a file reads well. None if one column does not fit.
std::optional<SlabPlan> plan_by_columns(const JobContext& context, const AxisLayout& array,
                                        int64_t element_bytes, Needs needs);
/// Slabs of up to `most_columns`, whose rows are shared out and go in batches of up to `most_rows`.
SlabPlan plan_by_rows(const JobContext& context, const AxisLayout& array, int64_t most_columns,
                      int64_t most_rows);

/// Whether whole columns would leave ranks idle, or have the file read and written in slivers. Columns of
/// fewer than `long_rows` are not worth the collectives.
bool is_better_spread(const JobContext& context, const AxisLayout& array, int64_t element_bytes, Needs needs,
                      int64_t long_rows);

}  // namespace rankwise
