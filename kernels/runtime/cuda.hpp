// Checked access to the CUDA runtime.
#pragma once

#include <cuda_runtime_api.h>

#include "kernels/runtime/stream.hpp"

namespace rankwise {

inline void check_cuda(cudaError_t status, const char* doing) {
  if (status != cudaSuccess)
    throw Fault(std::string("CUDA failed while ") + doing + ": " + cudaGetErrorString(status));
}

/// Whether tests have set RANKWISE_AS_T4, so that a larger GPU takes the paths of the least one.
bool is_held_to_t4();

/// Of the GPU that this thread uses.
int gpu_attribute(cudaDeviceAttr attribute);

/// For these, `stream` must be on a GPU.
cudaStream_t cuda_stream(const Stream& stream);
/// Returns whether the kernel may be launched early.
bool begin_launch(Stream& stream);

}  // namespace rankwise
