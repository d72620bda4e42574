// Sums without rounding, as integers of many digits. A digit has 32 bits and lies in a limb of 64, so that
// additions need no carries and may come in any order.
#pragma once

#include "kernels/primitives/columns.hpp"

namespace rankwise::group {

inline constexpr int digit_bits = 32;
/// A limb can take this many digits between two rounds of carries.
inline constexpr int64_t most_additions = int64_t{1} << 30;

/// Limb j is worth 2^(32 * (first + j)). The last one takes only carries, and has the sign.
struct Digits {
  int first = 0;
  int count = 0;

  bool operator==(const Digits&) const = default;

  /// For the squares of the terms that these hold.
  constexpr Digits of_squares() const { return {2 * first, std::max(2 * count - 1, 0)}; }

  Digits with(Digits other) const {
    if (count == 0 || other.count == 0) return count == 0 ? other : *this;
    const int lowest = std::min(first, other.first);
    return {lowest, std::max(first + count, other.first + other.count) - lowest};
  }
};

/// magnitude * 2^exponent.
struct Term {
  uint64_t magnitude = 0;
  int exponent = 0;
  bool is_negative = false;

  /// Of an element that is not missing. An infinity counts as 0; the extremes tell of it.
  template <class Storage>
  static constexpr Term of(Storage bits, ElementType::Kind kind) {
    constexpr int width = 8 * sizeof(Storage);
    const bool is_negative = kind != ElementType::Kind::unsigned_integer && bits >> (width - 1) != 0;
    if (kind != ElementType::Kind::real || width == 8)
      return {is_negative ? static_cast<Storage>(0 - bits) : bits, 0, is_negative};
    constexpr int fraction =
        width == 8 ? 0 : KeyFormat::fraction_bits({ElementType::Kind::real, sizeof(Storage)});
    constexpr int all_ones = (1 << (width - 1 - fraction)) - 1;
    const int field = static_cast<int>(bits >> fraction) & all_ones;
    const Storage one = Storage{1} << fraction;
    const auto magnitude = static_cast<Storage>((bits & (one - 1)) | (field == 0 ? 0 : one));
    return {field == all_ones ? Storage{0} : magnitude, std::max(field, 1) - all_ones / 2 - fraction,
            is_negative};
  }

  /// The limb that gets the lowest of `digit`.
  constexpr int first_limb(Digits digits) const { return (exponent >> 5) - digits.first; }

  constexpr int shift() const { return exponent & (digit_bits - 1); }

  /// The magnitude has two digits if it came from up to 32 bits, and otherwise three.
  constexpr uint32_t digit(int index) const {
    return static_cast<uint32_t>(index == 0   ? magnitude << shift()
                                 : index == 1 ? magnitude >> (digit_bits - shift())
                                              : magnitude >> digit_bits >> (digit_bits - shift()));
  }
};

template <class Storage>
inline constexpr int digits_per_term = sizeof(Storage) == 8 ? 3 : 2;

constexpr int magnitude_bits(ElementType type) {
  return type.kind == ElementType::Kind::real ? KeyFormat::fraction_bits(type) + 1
                                              : static_cast<int>(8 * type.bytes);
}

/// For terms of elements of `type` whose exponents lie from `lowest` to `highest`.
inline Digits digits_for(ElementType type, int lowest, int highest) {
  return {lowest >> 5, ((highest + magnitude_bits(type) - 1) >> 5) - (lowest >> 5) + 2};
}

/// Adds a sum whose digits lie within `digits`, perhaps none, and carries.
constexpr void add_and_carry(int64_t* limbs, Digits digits, const int64_t* other, Digits other_digits) {
  int128 carry = 0;
  for (int limb = 0; limb < digits.count; ++limb) {
    const int theirs = limb + digits.first - other_digits.first;
    carry += int128{limbs[limb]} + (theirs >= 0 && theirs < other_digits.count ? other[theirs] : 0);
    limbs[limb] =
        limb + 1 < digits.count ? int64_t{static_cast<uint32_t>(carry)} : static_cast<int64_t>(carry);
    carry >>= digit_bits;
  }
}

/// For digits that start at 0, of which there are at most three.
constexpr int128 integer_sum(const int64_t* limbs, Digits digits) {
  int128 sum = 0;
  for (int limb = digits.count - 1; limb >= 0; --limb) sum = sum * (int128{1} << digit_bits) + limbs[limb];
  return sum;
}

/// The three digits of a number that end at its highest one, and whether any below them is set.
struct LeadingDigits {
  uint128 bits = 0;
  bool has_more = false;
  int limb = 0;
};

/// `limb_at` gives `count` limbs, of any sign, of a number that is not negative.
template <class LimbAt>
constexpr LeadingDigits leading_digits(int count, LimbAt limb_at) {
  LeadingDigits moving;
  LeadingDigits top;
  for (int128 carry = 0; moving.limb < count || carry > 0; ++moving.limb, carry >>= digit_bits) {
    if (moving.limb < count) carry += limb_at(moving.limb);
    moving.has_more = moving.has_more || static_cast<uint32_t>(moving.bits) != 0;
    moving.bits = moving.bits >> digit_bits | uint128{static_cast<uint32_t>(carry)} << 2 * digit_bits;
    if (static_cast<uint32_t>(carry) != 0) top = moving;
  }
  return top;
}

/// To the nearest float64, with ties to even.
RANKWISE_PORTABLE inline double rounded_sum(const int64_t* limbs, Digits digits) {
  int128 carry = 0;
  for (int limb = 0; limb < digits.count; ++limb) carry = (carry + limbs[limb]) >> digit_bits;
  const int sign = carry < 0 ? -1 : 1;
  const LeadingDigits top =
      leading_digits(digits.count, [&](int limb) { return sign * int128{limbs[limb]}; });

  // In 64 bits, with the lowest standing for all that is dropped, the conversion rounds as the whole would.
  int dropped = 0;
  for (int step = digit_bits; step > 0; step /= 2) {
    if (static_cast<uint64_t>(top.bits >> 64) >> (dropped + step - 1) != 0) dropped += step;
  }
  const bool is_inexact = top.has_more || top.bits >> dropped << dropped != top.bits;
  const uint64_t leading = static_cast<uint64_t>(top.bits >> dropped) | (is_inexact ? 1U : 0U);
  return sign * ldexp(static_cast<double>(leading), digit_bits * (digits.first + top.limb - 2) + dropped);
}

}  // namespace rankwise::group
