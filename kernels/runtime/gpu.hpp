// Finding and opening GPUs. These are the only calls that start CUDA.
#pragma once

#include <array>
#include <memory>
#include <string>
#include <vector>

#include "kernels/runtime/stream.hpp"

namespace rankwise {

using GpuUuid = std::array<char, 16>;

struct VisibleGpus {
  std::vector<GpuUuid> uuids;  ///< By CUDA's ordinal.
  std::string why_none;
};

struct OpenGpu {
  std::unique_ptr<Stream> stream;
  std::string name;
};

/// Does ahead, on any thread, what makes the calls below slow. It opens the first GPU too, if that is the
/// only one or the rank `is_alone`. They report whatever fails.
void start_cuda(bool is_alone);

/// A host without a driver has none; that is no fault.
VisibleGpus visible_gpus();

/// Runs a kernel on it. A fault here means that the GPU cannot be used, and leaves nothing else amiss.
OpenGpu open_gpu(int ordinal, int threads);

/// Of the GPU that is open.
int64_t free_gpu_bytes();

/// Of the runtime, and the newest that the driver serves. Exists only in a build with CUDA.
std::string cuda_version();

}  // namespace rankwise
