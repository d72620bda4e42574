// What code needs in order to compile for both the CPU and the GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#ifdef __CUDACC__
#define RANKWISE_PORTABLE __host__ __device__
#else
#define RANKWISE_PORTABLE
#endif

namespace rankwise {

using int128 = __int128_t;
using uint128 = __uint128_t;

}  // namespace rankwise
