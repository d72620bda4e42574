// An array that lies whole in host memory.
#pragma once

#include "src/io/array.hpp"

namespace rankwise::io {

template <class T>
class MemoryArray final : public Array {
 public:
  MemoryArray(Description description, std::vector<T> values)
      : Array(std::move(description)), values_(std::move(values)) {}

  void read(const Box& box, std::byte* to, int /*threads*/) override {
    copy_overlap(to, box, reinterpret_cast<const std::byte*>(values_.data()), whole(description().shape),
                 sizeof(T));
  }

 private:
  std::vector<T> values_;
};

}  // namespace rankwise::io
