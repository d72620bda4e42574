// The rows of an array as the points of a search.
#pragma once

#include "src/core/device_stager.hpp"
#include "src/knn/neighbours.hpp"

namespace rankwise::knn {

/// Rows that are asked for twice in a row stay on the device.
class ArrayPoints {
 public:
  ArrayPoints(DeviceStager& stager, Array& array) : array_(array), window_(stager, array) {}

  PointSource source() {
    return {array_.description(), [this](Range rows) { return fetch(rows); }};
  }

 private:
  Block fetch(Range rows) {
    const Array::Description& array = array_.description();
    const int64_t width = array.shape[1];
    return {
        {rows.empty() ? nullptr : window_.show({rows, {0, width}}), rows.size() * width * array.type.bytes},
        array.type,
        rows.size(),
        width};
  }

  Array& array_;
  DeviceWindow window_;
};

}  // namespace rankwise::knn
