#include "kernels/runtime/cuda.hpp"
#include "kernels/runtime/indexing.hpp"
#include "kernels/runtime/small_fetch.hpp"

namespace rankwise::gpu {
namespace {

constexpr int threads = 1024;

__global__ void copy_words(Span<const uint32_t> from, uint32_t* to) {
  for (int index = threadIdx.x; index < from.size(); index += threads) to[index] = from[index];
}

}  // namespace

void write_to_host(Stream& stream, Span<const uint32_t> from, uint32_t* pinned) {
  copy_words<<<1, threads, 0, cuda_stream(stream)>>>(from, pinned);
  check_launch();
}

}  // namespace rankwise::gpu
