// Dynamic shared memory, of which blocks get more than the usual only on request.
#pragma once

#include "kernels/runtime/architectures.hpp"
#include "kernels/runtime/cuda.hpp"

namespace rankwise {

/// A size that is fixed must also be asserted with `gpu::fits_every_gpu`. Any other follows the GPU in use.
template <class Kernel>
void reserve_shared_memory(Kernel* kernel, int bytes) {
  constexpr int always_granted = 46 << 10;
  if (is_held_to_t4()) {
    cudaFuncAttributes facts{};
    check_cuda(cudaFuncGetAttributes(&facts, kernel), "describing a kernel");
    if (bytes + static_cast<int>(facts.sharedSizeBytes) >
        gpu_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin))
      check_cuda(cudaErrorInvalidValue, "reserving more shared memory than a T4 has");
  }
  if (bytes <= always_granted) return;
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
             "reserving shared memory");
}

}  // namespace rankwise
