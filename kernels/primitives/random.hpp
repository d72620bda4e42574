// Seeded numbers that depend only on their position, so any rank on any device makes the same ones.
#pragma once

#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// The output function of the SplitMix64 generator.
constexpr uint64_t mix_bits(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31);
}

/// An endless sequence of integers, uniform in [lowest, highest].
struct UniformIntegers {
  uint64_t seed = 0;
  int32_t lowest = 0;
  int32_t highest = 0;

  constexpr int32_t operator()(int64_t position) const {
    const uint64_t bits = mix_bits(mix_bits(seed) + 0x9e3779b97f4a7c15 * static_cast<uint64_t>(position + 1));
    const auto choices = static_cast<uint64_t>(int64_t{highest} - lowest + 1);
    return static_cast<int32_t>(lowest + static_cast<int64_t>((uint128{bits} * choices) >> 64));
  }
};

/// Fills `rows`, in C order, with the numbers from `first_position` on.
void fill_uniform(Stream& stream, Matrix<int32_t> rows, UniformIntegers numbers, int64_t first_position);

}  // namespace rankwise
