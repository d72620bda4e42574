// The rows of an array as the points of a search.
#pragma once

#include "src/core/device_stager.hpp"
#include "src/knn/space.hpp"

namespace rankwise::knn {

/// Rows that are asked for twice in a row stay on the device.
class ArrayPoints {
 public:
  /// `array` is as the space stores it, and `axes` are the space's on the device. Rows count from `first`.
  ArrayPoints(DeviceStager& stager, Array& array, const Space& space, const MappedAxis* axes,
              int64_t first = 0)
      : context_(stager.context()),
        array_(array),
        space_(space),
        axes_(axes),
        first_(first),
        window_(stager, array) {}

  const std::string& label() const { return array_.description().label; }

  /// In device memory, where they stay until the next call.
  Block fetch(Range rows);

  /// For a row with a coordinate that is missing, or past `largest`.
  Refusal describe_flaw(int64_t row, double largest);

 private:
  Block fetch_stored(Range rows);

  JobContext context_;
  Array& array_;
  const Space& space_;
  const MappedAxis* axes_;
  int64_t first_;
  DeviceWindow window_;
  BlockBuffer mapped_;
  Range held_;
};

}  // namespace rankwise::knn
