// How good a split is, from exact sums.
#pragma once

#include <cstring>

#include "kernels/runtime/portable.hpp"
#include "rankwise/types.hpp"

namespace rankwise::tree {

using Algorithm = TreeAlgorithm;
using Criterion = TreeCriterion;

constexpr bool uses_entropy(Criterion criterion) {
  return criterion == Criterion::entropy || criterion == Criterion::gain_ratio;
}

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

/// Rounds alike on both devices.
constexpr double to_real(uint128 number) {
  return static_cast<double>(static_cast<uint64_t>(number >> 64)) * 0x1p64 +
         static_cast<double>(static_cast<uint64_t>(number));
}

/// |a * b - c * d|, which is exact until it is rounded.
constexpr double distance_of_products(uint128 a, uint64_t b, uint128 c, uint64_t d) {
  const uint128 first = uint128{static_cast<uint64_t>(a)} * b;
  const uint128 second = uint128{static_cast<uint64_t>(c)} * d;
  auto low = static_cast<uint64_t>(first) - static_cast<uint64_t>(second);
  auto high = static_cast<int128>(uint128{static_cast<uint64_t>(a >> 64)} * b + (first >> 64) -
                                  uint128{static_cast<uint64_t>(c >> 64)} * d - (second >> 64) -
                                  (static_cast<uint64_t>(first) < static_cast<uint64_t>(second) ? 1 : 0));
  const int128 sign = high >> 127;
  high = (high ^ sign) + (sign != 0 && low == 0 ? 1 : 0);
  low = (low ^ static_cast<uint64_t>(sign)) - static_cast<uint64_t>(sign);
  return to_real(static_cast<uint128>(high)) * 0x1p64 + static_cast<double>(low);
}

/// Of a number that is not negative. They sort as it does.
RANKWISE_PORTABLE inline int64_t bits_of_score(double score) {
  int64_t bits = 0;
  memcpy(&bits, &score, sizeof bits);
  return bits;
}

/// Both criteria for classes add up a term for each class's weight, and that sum is a node's purity. Gini's
/// term is c², and a split scores the sum of its children's purities over their weights. `Weight` is uint32
/// while a tree's weights add up to under 2^31, and else uint64 for up to 2^62.
template <class Count>
struct GiniTerm {
  using Weight = Count;
  using Sum = std::conditional_t<sizeof(Count) == 4, int64_t, int128>;
  constexpr Sum operator()(Count weight) const { return static_cast<Sum>(weight) * weight; }
};

/// In units of 2^-32.
struct Logs {
  /// The table has at least so many more than one.
  static constexpr int least_bits = 16;

  const int64_t* table = nullptr;
  uint64_t largest = 0;

  /// Past the table they are interpolated, and off by up to `error`.
  static constexpr int64_t error = 32;
  RANKWISE_PORTABLE int64_t operator()(uint64_t number) const {
    if (number <= largest) return table[number];
#ifdef __CUDA_ARCH__
    const int shift = 64 - least_bits - __clzll(static_cast<int64_t>(number));
#else
    const int shift = 64 - least_bits - __builtin_clzll(number);
#endif
    const int64_t* const near = table + (number >> shift);
    const auto fraction = static_cast<int64_t>(number << (64 - shift) >> 32);
    return (int64_t{shift} << 32) + near[0] + ((near[1] - near[0]) * fraction >> 32);
  }
};

/// This one is c log c. A split scores the sum of its children's purities less the terms of their weights.
template <class Count>
struct EntropyTerm {
  using Weight = Count;
  using Sum = int128;
  Logs logs;

  RANKWISE_PORTABLE Sum operator()(Count weight) const {
    const int64_t log = sizeof(Count) == 4 ? logs.table[weight] : logs(weight);
    return static_cast<Sum>(uint128{weight} * static_cast<uint64_t>(log));
  }
};

/// The targets of a node as integers below 2^63, on the finest grid that its largest allows.
struct TargetGrid {
  static constexpr uint64_t zero = uint64_t{1} << 62;

  double scale;

  RANKWISE_PORTABLE static TargetGrid up_to(double size) {
    const int64_t exponent = 2107 - (bits_of_score(size) >> 52);
    const int64_t bits = (exponent < 2046 ? exponent : 2046) << 52;
    TargetGrid grid{};
    memcpy(&grid.scale, &bits, sizeof bits);
    return grid;
  }

  constexpr uint64_t operator()(double target) const { return zero + static_cast<int64_t>(target * scale); }
  constexpr double mean(uint128 sum, uint64_t weight) const {
    const auto whole = static_cast<uint64_t>(sum / weight);
    const auto rest = static_cast<uint64_t>(sum - uint128{whole} * weight);
    return (static_cast<double>(static_cast<int64_t>(whole - zero)) +
            static_cast<double>(rest) / static_cast<double>(weight)) /
           scale;
  }
};

/// A sum of weighted targets travels as words that can be added up without a carry.
inline constexpr int sum_digits = 3;
constexpr uint64_t digit_of(uint128 sum, int digit) {
  return digit < 2 ? static_cast<uint32_t>(sum >> 32 * digit) : static_cast<uint64_t>(sum >> 64);
}

}  // namespace rankwise::tree
