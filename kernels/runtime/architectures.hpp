// What the supported GPUs allow a kernel, from the CUDA programming guide's table of compute capabilities.
#pragma once

#include <algorithm>
#include <array>

namespace rankwise::gpu {

struct Architecture {
  int number;  ///< Such as 75 for sm_75.
  int threads_per_multiprocessor;
  int shared_bytes_per_block;  ///< Static and dynamic together.
};

inline constexpr std::array architectures{
    Architecture{75, 1024, 64 << 10},   Architecture{80, 2048, 163 << 10},
    Architecture{86, 1536, 99 << 10},   Architecture{87, 1536, 163 << 10},
    Architecture{89, 1536, 99 << 10},   Architecture{90, 2048, 227 << 10},
    Architecture{100, 2048, 227 << 10}, Architecture{103, 2048, 227 << 10},
    Architecture{120, 1536, 99 << 10}};

/// One that is not listed is taken to allow what the first does, which is the least.
constexpr Architecture architecture(int number) {
  for (const Architecture each : architectures) {
    if (each.number == number) return each;
  }
  return architectures.front();
}

constexpr bool fits_every_gpu(size_t shared_bytes) {
  for (const Architecture each : architectures) {  // NOLINT(readability-use-anyofallof): nvcc needs a loop
    if (shared_bytes > static_cast<size_t>(each.shared_bytes_per_block)) return false;
  }
  return true;
}

#ifdef __CUDA_ARCH__
inline constexpr Architecture compiled_for = architecture(__CUDA_ARCH__ / 10);
#else
inline constexpr Architecture compiled_for = architectures.front();
#endif

/// For launch bounds: `wanted` blocks to a multiprocessor, or as many as it can hold.
template <int threads, int wanted>
inline constexpr int resident_blocks = std::min(wanted, compiled_for.threads_per_multiprocessor / threads);

}  // namespace rankwise::gpu
