// Checked access to the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/runtime/stream.hpp"

namespace rankwise {

inline void check_cuda(cudaError_t status, const char* doing) {
  if (status != cudaSuccess)
    throw Fault(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

/// Follows every kernel launch.
inline void check_launch() { check_cuda(cudaGetLastError(), "launching a kernel"); }

/// Of the GPU that this thread uses.
inline int gpu_attribute(cudaDeviceAttr attribute) {
  int ordinal = 0;
  int value = 0;
  check_cuda(cudaGetDevice(&ordinal), "asking for the GPU in use");
  check_cuda(cudaDeviceGetAttribute(&value, attribute, ordinal), "describing a GPU");
  return value;
}

/// `stream` must be on a GPU.
cudaStream_t cuda_stream(const Stream& stream);

}  // namespace rankwise
