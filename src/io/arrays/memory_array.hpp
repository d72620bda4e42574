// An array that lies whole in host memory.
#pragma once

#include "kernels/runtime/stream.hpp"
#include "src/core/base/array.hpp"

namespace rankwise::io {

template <class T>
class MemoryArray final : public Array {
 public:
  /// The values are left to be filled in.
  explicit MemoryArray(Description description)
      : Array(std::move(description)),
        values_(make_cpu_stream(1)->allocate(volume(this->description().shape) * int64_t{sizeof(T)})) {}

  T* values() { return reinterpret_cast<T*>(values_.get()); }

  void read(const Box& box, std::byte* to, int /*threads*/) override {
    copy_overlap(to, box, values_.get(), whole(description().shape), description().type.bytes);
  }

 private:
  Allocation values_;
};

}  // namespace rankwise::io
