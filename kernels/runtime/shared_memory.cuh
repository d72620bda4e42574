// Blocks get more than the usual shared memory only on request.
#pragma once

#include "kernels/runtime/cuda.hpp"

namespace rankwise {

template <class Kernel>
void reserve_shared_memory(Kernel* kernel, int bytes) {
  constexpr int always_granted = 46 << 10;
  if (bytes <= always_granted) return;
  check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
             "reserving shared memory");
}

}  // namespace rankwise
