// Copies a box of cells between arrays of any strides.
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// Cells in memory that need not be dense.
template <class Byte>
struct Strided {
  Byte* address;
  std::vector<int64_t> strides;  ///< In elements.
};

/// `from` may be pinned host memory. There are up to 32 axes.
void copy_strided(Stream& stream, const Strided<std::byte>& to, const Strided<const std::byte>& from,
                  const std::vector<int64_t>& shape, int64_t element_bytes);

}  // namespace rankwise
