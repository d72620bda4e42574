// gpu.hpp for a build without CUDA.
#include "kernels/runtime/gpu.hpp"

#include "kernels/runtime/error.hpp"

namespace rankwise {

constexpr const char* reason = "this program was built without CUDA";

void start_cuda(bool /*is_alone*/) {}

VisibleGpus visible_gpus() { return {{}, reason}; }

int64_t free_gpu_bytes() { return 0; }

OpenGpu open_gpu(int ordinal, int /*threads*/, std::optional<CUstream_st*> /*borrowed*/) {
  throw fault("cannot open GPU {}: {}", ordinal, reason);
}

int current_gpu() { throw fault("there is no current GPU: {}", reason); }

void copy_from_gpu(void* /*to*/, const void* /*from*/, int64_t /*bytes*/) {
  throw fault("cannot read GPU memory: {}", reason);
}

}  // namespace rankwise
