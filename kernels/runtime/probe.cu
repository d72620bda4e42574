
#include "kernels/runtime/probe.hpp"

namespace rankwise::gpu {
namespace {

__global__ void tell_architecture([[maybe_unused]] int* number) {
#ifdef __CUDA_ARCH__
  *number = __CUDA_ARCH__ / 10;
#endif
}

}  // namespace

cudaError_t load_probe() {
  cudaFuncAttributes facts{};
  return cudaFuncGetAttributes(&facts, tell_architecture);
}

int compiled_architecture(Stream& stream) {
  const Allocation memory = stream.allocate(sizeof(int));
  int* const number = reinterpret_cast<int*>(memory.get());
  tell_architecture<<<1, 1, 0, cuda_stream(stream)>>>(number);
  check_launch();
  return stream.download(Span<int>(number, 1)).front();
}

}  // namespace rankwise::gpu
