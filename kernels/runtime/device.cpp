#include "kernels/runtime/device.hpp"

#include "kernels/runtime/error.hpp"

namespace rankwise {

Allocation Device::allocate(int64_t bytes) {
  if (bytes > memory_left() && !unplanned_.empty())
    throw out_of_resources("{} needs {} or more on a rank, which has {}; raise --memory or use more ranks",
                           unplanned_, readable_bytes(used_ + bytes), readable_bytes(limit_));
  if (bytes > memory_left()) {
    throw fault("{} more are needed with {} in use, which passes the limit of {}; raise --memory",
                readable_bytes(bytes), readable_bytes(used_), readable_bytes(limit_));
  }
  const Allocation memory = stream_->allocate(bytes);
  used_ += bytes;
  peak_ = std::max(peak_, used_);
  return {memory.get(), [this, memory, bytes](std::byte* /*address*/) { used_ -= bytes; }};
}

}  // namespace rankwise
