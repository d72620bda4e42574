#include "kernels/runtime/device.hpp"

#include "kernels/runtime/error.hpp"

namespace rankwise {

Allocation Device::allocate(int64_t bytes) {
  if (bytes > memory_left() && !unplanned_.empty())
    throw out_of_resources("{} needs {} or more on a rank, which has {}; raise --memory or use more ranks",
                           unplanned_, readable_bytes(heap_->used + bytes), readable_bytes(limit_));
  if (bytes > memory_left()) {
    throw fault("{} more are needed with {} in use, which passes the limit of {}; raise --memory",
                readable_bytes(bytes), readable_bytes(heap_->used), readable_bytes(limit_));
  }
  Allocation memory = stream().allocate(bytes);
  heap_->used += bytes;
  peak_ = std::max(peak_, heap_->used);
  std::byte* const address = memory.get();
  return {address, [heap = heap_, memory = std::move(memory), bytes](std::byte* /*address*/) mutable {
            memory.reset();  // while its stream lives
            heap->used -= bytes;
          }};
}

}  // namespace rankwise
