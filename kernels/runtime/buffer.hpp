// Owning arrays in device memory. They start uninitialised and must not outlive their device, unless they are
// lasting.
#pragma once

#include <vector>

#include "kernels/runtime/device.hpp"

namespace rankwise {

/// Lasting memory is the caller's, and so does not count against the limit.
enum class Lifetime { call, lasting };

template <class T>
class Buffer {
 public:
  Buffer() = default;
  Buffer(Device& device, int64_t size, Lifetime lifetime = Lifetime::call)
      : memory_(lifetime == Lifetime::call ? device.allocate(size * int64_t{sizeof(T)})
                                           : device.stream().allocate_lasting(size * int64_t{sizeof(T)})),
        size_(size) {}
  Buffer(Device& device, const std::vector<T>& values, Lifetime lifetime = Lifetime::call)
      : Buffer(device, std::ssize(values), lifetime) {
    device.stream().upload(span(), values.data());
  }
  Buffer(Buffer&&) noexcept = default;
  Buffer& operator=(Buffer&&) noexcept = default;

  Span<T> span() const { return {reinterpret_cast<T*>(memory_.get()), size_}; }
  Span<T> slice(Range range) const { return span().slice(range); }

 private:
  Allocation memory_;
  int64_t size_ = 0;
};

class BlockBuffer {
 public:
  BlockBuffer() = default;
  BlockBuffer(Device& device, ElementType type, int64_t rows, int64_t columns)
      : memory_(device, rows * columns * type.bytes), block_(memory_.span(), type, rows, columns) {}

  const Block& block() const { return block_; }

 private:
  Buffer<std::byte> memory_;
  Block block_;
};

}  // namespace rankwise
