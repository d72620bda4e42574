// Lists of one length in device memory.
#pragma once

#include "kernels/runtime/buffer.hpp"

namespace rankwise::knn {

template <class T>
class Lists {
 public:
  Lists(Device& device, int64_t count, int64_t length)
      : memory_(device, type_of<uint8_t>, count, length * int64_t{sizeof(T)}) {}

  const Block& block() const { return memory_.block(); }
  Matrix<T> all() const { return block().template as<T>(); }

 private:
  BlockBuffer memory_;
};

}  // namespace rankwise::knn
