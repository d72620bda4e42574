// How good a split is, in integers.
#pragma once

#include <cstdint>

#include "kernels/runtime/portable.hpp"
#include "rankwise/types.hpp"

namespace rankwise::tree {

using Algorithm = TreeAlgorithm;
using Criterion = TreeCriterion;

/// Whether a * b > c * d.
constexpr bool product_exceeds(uint128 a, uint128 b, uint128 c, uint128 d) {
  struct Wide {
    uint128 high;
    uint128 low;
  };
  const auto multiply = [](uint128 x, uint128 y) -> Wide {
    const auto half = [](uint128 number, int which) -> uint128 {
      return static_cast<uint64_t>(number >> 64 * which);
    };
    const uint128 lowest = half(x, 0) * half(y, 0);
    const uint128 one = half(x, 1) * half(y, 0) + half(lowest, 1);
    const uint128 other = half(x, 0) * half(y, 1) + half(one, 0);
    return {half(x, 1) * half(y, 1) + half(one, 1) + half(other, 1), other << 64 | half(lowest, 0)};
  };
  if ((a | b | c | d) >> 64 == 0)
    return uint128{static_cast<uint64_t>(a)} * static_cast<uint64_t>(b) >
           uint128{static_cast<uint64_t>(c)} * static_cast<uint64_t>(d);
  const Wide first = multiply(a, b);
  const Wide second = multiply(c, d);
  return first.high > second.high || (first.high == second.high && first.low > second.low);
}

/// Both criteria add up a weight of each class's count, and that sum is a node's purity. Gini's weight is c²,
/// and a split scores the sum of its children's purities over their sizes.
struct GiniWeight {
  using Sum = int64_t;
  constexpr Sum operator()(int64_t count) const { return count * count; }
};

/// This one is c log c. A split scores the sum of its children's purities less the weights of their sizes.
struct EntropyWeight {
  using Sum = int128;
  const int64_t* logs;
  constexpr Sum operator()(int64_t count) const {
    return static_cast<Sum>(uint128{static_cast<uint64_t>(count)} * static_cast<uint64_t>(logs[count]));
  }
};

}  // namespace rankwise::tree
