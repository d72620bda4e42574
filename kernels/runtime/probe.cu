#include "kernels/runtime/probe.hpp"

namespace rankwise::gpu {
namespace {

__global__ void probe() {}

}  // namespace

cudaError_t load_probe(int& architecture) {
  cudaFuncAttributes facts{};
  const cudaError_t status = cudaFuncGetAttributes(&facts, probe);
  architecture = facts.ptxVersion;
  return status;
}

}  // namespace rankwise::gpu
