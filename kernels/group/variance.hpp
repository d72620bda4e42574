// The variance from the exact sums of values and of their squares.
#pragma once

#include "kernels/group/exact_sum.hpp"

namespace rankwise::group {

/// The square of a `Term`, whose lowest digit goes to the limb `first_limb`.
struct Square {
  static constexpr int digits = 5;
  /// Those that may be other than 0. The table has a limb for each.
  template <class Storage>
  static constexpr int digits_of = sizeof(Storage) == 8   ? digits
                                   : sizeof(Storage) == 4 ? 3
                                                          : 2;

  uint128 magnitude;
  int shift;
  int first_limb;

  /// `of_sums` are the digits that hold the terms themselves.
  static constexpr Square of(const Term& term, Digits of_sums) {
    return {uint128{term.magnitude} * term.magnitude, (2 * term.exponent) & (digit_bits - 1),
            (term.exponent >> 4) - of_sums.of_squares().first};
  }

  constexpr uint32_t digit(int index) const {
    return static_cast<uint32_t>(index == 0 ? magnitude << shift
                                 : index == 1
                                     ? magnitude >> (digit_bits - shift)
                                     : magnitude >> digit_bits >> ((index - 1) * digit_bits - shift));
  }
};

struct Spread {
  double variance = 0;
  double deviation = 0;
};

/// (n Σx² - (Σx)²) / (n (n - ddof)), and its root. Both sums have been carried, and n is above `ddof`.
RANKWISE_PORTABLE inline Spread spread_of(const int64_t* sum, const int64_t* squares, Digits digits,
                                          int64_t count, int64_t ddof) {
  const Digits wide = digits.of_squares();
  const LeadingDigits top = leading_digits(wide.count, [&](int limb) {
    int128 column = int128{count} * squares[limb];
    for (int left = std::max(0, limb - digits.count + 1); left <= limb && left < digits.count; ++left)
      column -= int128{sum[left]} * sum[limb - left];
    return column;
  });
  if (top.bits == 0) return {};

  // Each quotient keeps at least 64 bits.
  uint128 bits = top.bits;
  int exponent = digit_bits * (wide.first + top.limb - 2);
  const auto fill = [&] {
    for (int step = 64; step > 0; step /= 2) {
      if (bits >> (128 - step) != 0) continue;
      bits <<= step;
      exponent -= step;
    }
  };
  fill();
  bits /= static_cast<uint64_t>(count);
  fill();
  bits /= static_cast<uint64_t>(count - ddof);
  fill();
  const auto leading = static_cast<double>(static_cast<uint64_t>(bits >> 64));
  exponent += 64;
  return {ldexp(leading, exponent), ldexp(sqrt(ldexp(leading, exponent & 1)), exponent >> 1)};
}

}  // namespace rankwise::group
