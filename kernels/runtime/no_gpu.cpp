// gpu.hpp for a build without CUDA.
#include "kernels/runtime/gpu.hpp"

#include "kernels/runtime/error.hpp"

namespace rankwise {

constexpr const char* reason = "this program was built without CUDA";

void start_cuda(bool /*is_alone*/) {}

VisibleGpus visible_gpus() { return {{}, reason}; }

int64_t free_gpu_bytes() { return 0; }

OpenGpu open_gpu(int ordinal, int /*threads*/) { throw fault("cannot open GPU {}: {}", ordinal, reason); }

}  // namespace rankwise
