// Parts of an array in host or GPU memory, and copies between them.
#pragma once

#include "src/core/base/box.hpp"

namespace rankwise {

/// The cells of `box`, which is a part of a larger array. It owns nothing.
struct Patch {
  std::byte* address = nullptr;
  Box box;
  int64_t element_bytes = 0;
  Location location = Location::host;
  /// The sizes of the axes in memory that together make the first axis of `box`. Empty if that is just one.
  Shape row_shape = {};
  /// In elements, for the axes in memory.
  Shape strides = strides_of(shape_of(box));

  /// Where `part` starts if it lies dense, in C order. Otherwise null.
  std::byte* find_dense(const Box& part) const;
};

inline Location location_of(const Stream& stream) { return stream.on_gpu() ? Location::gpu : Location::host; }

/// Copies the cells that the two have in common. `to` has no `row_shape`. A copy to the GPU may be left
/// queued, but has then read any host memory.
void copy_overlap(Stream& stream, const Patch& to, const Patch& from);

/// Memory that does not count against the limit, and may outlive the stream. Refuses if there is no room.
Allocation allocate_owned(Stream& stream, int64_t bytes, Location location);

}  // namespace rankwise
