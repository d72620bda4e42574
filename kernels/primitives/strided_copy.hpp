// Puts a dense box of cells in its place within a larger array.
#pragma once

#include <cstdint>
#include <span>

#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// `from` may be pinned host memory. `strides` are those of `to`, in elements. There are up to 32 axes.
void copy_to_strided(Stream& stream, std::byte* to, const std::byte* from, std::span<const int64_t> shape,
                     std::span<const int64_t> strides, int64_t element_bytes);

}  // namespace rankwise
