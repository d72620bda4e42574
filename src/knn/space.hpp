// The space in which points are searched: their own, or one of scaled columns, categories or unit vectors.
#pragma once

#include "kernels/knn/mapping.hpp"
#include "rankwise/options.hpp"
#include "src/core/base/widening.hpp"
#include "src/core/library/input_array.hpp"

namespace rankwise::knn {

struct Space {
  DistanceMetric metric = DistanceMetric::euclidean;
  int64_t columns = 0;                ///< Of the points as they are stored.
  std::vector<MappedAxis> axes = {};  ///< None unless there are scales or categories.
  bool is_scaled = false;
  bool has_floats = false;  ///< Whether the points are stored as float32.

  /// Refuses options that do not suit each other or the points.
  static Space of(const IndexOptions& options, const Array::Description& points);
  /// Collective. Finds the scales and categories, in one read of `points`, which are `as_stored`.
  void fit(Session& session, const IndexOptions& options, Array& points);

  bool is_globe() const { return metric == DistanceMetric::haversine; }
  int64_t width() const { return is_globe() ? 3 : axes.empty() ? columns : std::ssize(axes); }
  int64_t column_of(int64_t axis) const { return axes.empty() ? axis : axes[axis].column; }

  /// The type in which an array's rows go to the device, and that in which they are searched.
  ElementType stored_type(const Array::Description& array) const;
  ElementType searched_type(const Array::Description& array) const;
  ArrayPointer as_stored(ArrayPointer array) const;
  /// Whether the device makes a copy of them.
  bool maps(const Array::Description& array) const {
    return is_globe() || !axes.empty() || holds_plain_halves(array);
  }
};

}  // namespace rankwise::knn
