// A chain of short kernels waits mostly for their launches. From Hopper on, one can be launched while the one
// before it still runs.
#pragma once

#include "kernels/runtime/cuda.hpp"

namespace rankwise {

/// Every kernel calls this first.
__device__ inline void await_earlier_kernels() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif
}

struct Grid {
  dim3 blocks;
  dim3 threads;
  int64_t shared_bytes = 0;
  /// Its blocks then hold their places while they wait, which delays the work of another stream.
  bool is_early = true;
};

template <class Kernel, class... Arguments>
void launch(Stream& stream, Kernel* kernel, const Grid& grid, const Arguments&... arguments) {
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{
      grid.blocks,         grid.threads, static_cast<size_t>(grid.shared_bytes),
      cuda_stream(stream), &early,       begin_launch(stream) && grid.is_early ? 1U : 0U};
  check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
  check_cuda(cudaGetLastError(), "releasing something earlier");
}

}  // namespace rankwise
