// Exact conversion between weights and whole numbers of steps. Both devices compile these formulas.
#pragma once

#include <cmath>
#include <type_traits>

#include "kernels/runtime/range.hpp"

namespace rankwise::apsp {

/// `value / divisor`, rounded once. `divisor` is a power of ten up to 10^18, which a double holds exactly.
RANKWISE_PORTABLE inline double rounded_quotient(int128 value, int64_t divisor) {
  uint128 bits = value < 0 ? -value : value;
  if (bits >> (divisor == 1 ? 63 : 53) == 0) {
    const auto rounded = static_cast<double>(static_cast<int64_t>(value));
    return divisor == 1 ? rounded : rounded / static_cast<double>(divisor);
  }
  // Take 64 bits of the quotient, the last of which stands for all that follow, and let the cast round them.
  int exponent = 0;
  for (; bits >> 127 == 0; bits <<= 1) --exponent;
  bool inexact = bits % divisor != 0;
  for (bits /= divisor; bits >> 64 != 0; bits >>= 1, ++exponent) inexact |= (bits & 1) != 0;
  const double size = ldexp(static_cast<double>(static_cast<uint64_t>(bits) | uint64_t{inexact}), exponent);
  return value < 0 ? -size : size;
}

/// The whole number nearest to `weight * scale`, which must fit.
RANKWISE_PORTABLE inline int64_t nearest_scaled(double weight, int64_t scale) {
  const double whole = trunc(weight);
  return static_cast<int64_t>(whole) * scale +
         static_cast<int64_t>(rint((weight - whole) * static_cast<double>(scale)));
}

/// Whether some multiple of 1 / `scale` rounds to `weight`.
RANKWISE_PORTABLE inline bool gives_back(double weight, int64_t scale) {
  const bool finer_than_doubles = fabs(weight) * static_cast<double>(scale) >= 0x1p54;
  return finer_than_doubles || rounded_quotient(nearest_scaled(weight, scale), scale) == weight;
}

/// Either the decimal `numerator / denominator`, or the power of two `2^exponent`.
struct Step {
  int64_t numerator = 1;
  int64_t denominator = 1;  ///< A power of ten.
  int exponent = 0;

  constexpr bool is_one() const { return numerator == 1 && denominator == 1 && exponent == 0; }

  /// The length of so many steps, rounded once.
  RANKWISE_PORTABLE double length(int128 steps) const {
    const double quotient = rounded_quotient(steps * numerator, denominator);
    return exponent == 0 ? quotient : ldexp(quotient, exponent);
  }

  /// Rounds up, unless `weight` is the length of a whole number of steps.
  RANKWISE_PORTABLE int64_t count(double weight) const {
    if (exponent != 0) {
      const auto steps = static_cast<int64_t>(ceil(ldexp(weight, -exponent)));
      return steps == 0 && weight > 0 ? 1 : steps;  // ldexp may have underflowed
    }
    // Where several decimals round to the same double, the shortest is the one that was written.
    int64_t scale = denominator;
    if (fabs(weight) * static_cast<double>(scale) >= 0x1p50) {
      for (scale = 1; scale < denominator && !gives_back(weight, scale);) scale *= 10;
    }
    int64_t units = nearest_scaled(weight, scale);
    if (rounded_quotient(units, scale) < weight) ++units;
    if (scale != denominator) units *= denominator / scale;
    return numerator == 1 ? units : ceil_div(units, numerator);
  }

  RANKWISE_PORTABLE int64_t count(int64_t weight) const {
    if (is_one() || weight == 0) return weight;
    if (exponent < 0) return weight * (int64_t{1} << -exponent);
    if (exponent >= 63) return weight > 0 ? 1 : 0;
    return ceil_div(weight * denominator, numerator << exponent);
  }

  RANKWISE_PORTABLE int64_t count(int32_t weight) const { return count(int64_t{weight}); }

  /// By what fraction of itself `weight` moves when it becomes `steps`, its `count`.
  template <class Weight>
  RANKWISE_PORTABLE double movement(Weight weight, int64_t steps) const {
    if (weight == 0 || (exponent < 0 && std::is_integral_v<Weight>)) return 0;
    const auto rounded = static_cast<double>(weight);
    if constexpr (std::is_integral_v<Weight>) {
      if (exponent < 63) {
        const int128 excess = int128{steps} * (numerator << exponent) - int128{weight} * denominator;
        return rounded_quotient(excess, denominator) / fabs(rounded);
      }
    }
    return fabs((length(steps) - rounded) / rounded);
  }
};

}  // namespace rankwise::apsp
