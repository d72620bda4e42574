// A kernel that writes to pinned host memory. After another kernel it is done sooner than a copy would be.
#pragma once

#include "kernels/runtime/stream.hpp"

namespace rankwise::gpu {

void write_to_host(Stream& stream, Span<const uint32_t> from, uint32_t* pinned);

}  // namespace rankwise::gpu
