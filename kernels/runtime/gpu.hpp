// Finding and opening GPUs. These are the only calls that start CUDA.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kernels/runtime/stream.hpp"

struct CUstream_st;  // what cudaStream_t points to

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

/// Runs a kernel on it. A fault here means that the GPU cannot be used, and leaves nothing else amiss. Work
/// is queued on `borrowed`, if there is such a stream.
OpenGpu open_gpu(int ordinal, int threads, std::optional<CUstream_st*> borrowed);

/// The ordinal of the calling thread's. Only if some are visible.
int current_gpu();

/// Needs no open GPU.
void copy_from_gpu(void* to, const void* from, int64_t bytes);

/// Of the GPU that is open.
int64_t free_gpu_bytes();

/// Of the runtime, and the newest that the driver serves. Exists only in a build with CUDA.
std::string cuda_version();

}  // namespace rankwise
