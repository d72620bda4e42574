#include "kernels/runtime/device.hpp"

#include "kernels/runtime/error.hpp"

namespace rankwise {

Allocation Device::allocate(int64_t bytes) {
  if (bytes > memory_left() && !unplanned_.empty())
    throw out_of_resources("{} needs {} or more on a rank, which has {}", unplanned_,
                           readable_bytes(used_ + bytes), readable_bytes(limit_)) |
        more_memory(true);
  if (bytes > memory_left()) {
    throw fault("{} more are needed with {} in use, which passes the limit of {}", readable_bytes(bytes),
                readable_bytes(used_), readable_bytes(limit_)) |
        more_memory();
  }
  const Allocation memory = stream_->allocate(bytes);
  used_ += bytes;
  peak_ = std::max(peak_, used_);
  return {memory.get(), [this, memory, bytes](std::byte* /*address*/) { used_ -= bytes; }};
}

Allocation Device::set_aside(int64_t bytes) {
  const Allocation memory = allocate(bytes);
  set_aside_ += bytes;
  return {memory.get(), [this, memory, bytes](std::byte* /*address*/) { set_aside_ -= bytes; }};
}

}  // namespace rankwise
