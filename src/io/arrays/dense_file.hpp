// An array that lies in a file just as it would in memory, and so is read by all threads at once.
#pragma once

#include <string>

#include "src/core/base/box.hpp"

namespace rankwise::io {

struct DenseFile {
  std::string label;
  int descriptor = -1;
  int64_t first_byte = 0;
  Shape shape;
  int64_t element_bytes = 0;

  void read(const Box& box, std::byte* to, int threads) const;
};

}  // namespace rankwise::io
