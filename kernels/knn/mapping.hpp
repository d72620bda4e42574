// From points as they are stored to those that are searched.
#pragma once

#include "kernels/primitives/points.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::knn {

/// A coordinate that is (x - `shift`) / `scale` of a column. With a scale of 0 it is whether x is `shift`.
struct MappedAxis {
  int64_t column;
  double shift;
  double scale;
};

// `to` is of float32 or float64. What is not finite in `from` is not finite there.

/// `from` is float16, and `to` of its shape.
void widen_halves(Stream& stream, const Block& from, const Block& to);

/// With one of `axes`, in device memory, for each column of `to`. If it `rounds`, fractions are one category
/// when they are one float32.
void map_axes(Stream& stream, Points from, const MappedAxis* axes, bool rounds, const Block& to);

/// From latitude and longitude to three float64, which are NaN for a latitude past 90 degrees.
void map_to_globe(Stream& stream, Points from, const Block& to);

}  // namespace rankwise::knn
