#include "kernels/runtime/loops.hpp"
#include "kernels/runtime/small_copies.hpp"

namespace rankwise::gpu {
namespace {

struct CopyWord {
  const uint32_t* from;
  uint32_t* to;

  __device__ void operator()(int64_t /*row*/, int64_t index) const {
    to[index] = from != nullptr ? __ldcv(from + index) : 0;  // No cache may hold what the host has changed.
  }
};

}  // namespace

void copy_words(Stream& stream, Span<const uint32_t> from, uint32_t* to) {
  gpu::for_each_cell(stream, 1, from.size(), CopyWord{from.address(), to});
}

void clear_words(Stream& stream, Span<uint32_t> words) {
  gpu::for_each_cell(stream, 1, words.size(), CopyWord{nullptr, words.address()});
}

}  // namespace rankwise::gpu
