// Between other kernels, these are done sooner than CUDA's own copying and clearing would be.
#pragma once

#include "kernels/runtime/stream.hpp"

namespace rankwise::gpu {

/// Either side may be pinned host memory.
void copy_words(Stream& stream, Span<const uint32_t> from, uint32_t* to);
void clear_words(Stream& stream, Span<uint32_t> words);

}  // namespace rankwise::gpu
