// Columns of any element type, seen as unsigned keys that sort as their values do.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <optional>

#include "kernels/runtime/view.hpp"

namespace rankwise {

/// Kernels are compiled for the width of the elements, and learn the rest of their type from a `KeyFormat`.
using StorageTypes = TypeSet<uint8_t, uint16_t, uint32_t, uint64_t>;
using KeyTypes = TypeSet<uint32_t, uint64_t>;

template <class Storage>
using KeyOf = std::conditional_t<sizeof(Storage) == 8, uint64_t, uint32_t>;

/// A missing value has this key, and so sorts last. If any can be missing, no other value has it.
template <class Key>
inline constexpr Key last_key = std::numeric_limits<Key>::max();

/// Its bits, moved to their places in a float64, are the number but for the exponent's bias.
RANKWISE_PORTABLE inline double number_of_half(uint16_t half) {
  const uint64_t bits = uint64_t{half & 0x7FFFU} << 42;
  double size = 0;
  memcpy(&size, &bits, sizeof size);
  size = (half & 0x7C00) != 0x7C00 ? size * 0x1p1008
         : (half & 1023) == 0      ? HUGE_VAL
                                   : std::numeric_limits<double>::quiet_NaN();
  return half >> 15 != 0 ? -size : size;
}

struct KeyFormat {
  ElementType type;
  uint64_t flip = 0;
  uint64_t flip_if_negative = 0;
  /// Flipped bits in this range, which may wrap around, are missing: the NaNs, or an integer's marker.
  uint64_t hole_begin = 0;
  uint64_t hole_size = 0;
  /// Keys above a marker move down into its place, which frees the last one.
  uint64_t shift_above = ~uint64_t{0};

  /// `marker` is the bits of the integer that stands for a missing one.
  static KeyFormat of(ElementType type, std::optional<uint64_t> marker = {}, bool descending = false) {
    const uint64_t sign = uint64_t{1} << (8 * type.bytes - 1);
    const uint64_t all = sign | (sign - 1);
    KeyFormat format{type,
                     (type.kind == ElementType::Kind::unsigned_integer ? 0 : sign) ^ (descending ? all : 0)};
    if (!type.is_integer()) {
      const uint64_t nans_of_each_sign = (uint64_t{1} << fraction_bits(type)) - 1;
      format.flip_if_negative = sign - 1;
      format.hole_begin = all - nans_of_each_sign + 1;
      format.hole_size = 2 * nans_of_each_sign;
    } else if (marker) {
      format.hole_begin = format.shift_above = (*marker ^ format.flip) & all;
      format.hole_size = 1;
    }
    return format;
  }

  static constexpr int fraction_bits(ElementType real) {
    return real.bytes == 8 ? 52 : real.bytes == 4 ? 23 : 10;
  }

  ElementType storage_type() const { return {ElementType::Kind::unsigned_integer, type.bytes}; }
  ElementType key_type() const { return type.bytes == 8 ? type_of<uint64_t> : type_of<uint32_t>; }
  uint64_t highest_key() const { return type.bytes == 8 ? last_key<uint64_t> : last_key<uint32_t>; }
  constexpr bool can_be_missing() const { return hole_size != 0; }

  /// The format of an array that holds these keys themselves.
  KeyFormat of_keys(bool with_missing) const {
    return of(key_type(), with_missing ? std::optional(highest_key()) : std::nullopt);
  }

  bool is_of_keys() const {
    return type == key_type() && flip == 0 && (!can_be_missing() || hole_begin == highest_key());
  }

  template <class Storage>
  constexpr KeyOf<Storage> key(Storage bits) const {
    const auto negative =
        static_cast<Storage>(static_cast<std::make_signed_t<Storage>>(bits) >> (8 * sizeof(Storage) - 1));
    const Storage flipped =
        bits ^ static_cast<Storage>(flip) ^ (negative & static_cast<Storage>(flip_if_negative));
    if (static_cast<Storage>(flipped - hole_begin) < static_cast<Storage>(hole_size))
      return last_key<KeyOf<Storage>>;
    return flipped - (flipped > static_cast<Storage>(shift_above) ? 1U : 0U);
  }

  template <class Key>
  constexpr bool is_missing(Key key) const {
    return can_be_missing() && key == last_key<Key>;
  }

  /// The inverse of `key`. A missing float is the positive quiet NaN.
  template <class Storage>
  constexpr Storage bits(KeyOf<Storage> key) const {
    constexpr Storage sign = Storage{1} << (8 * sizeof(Storage) - 1);
    if (is_missing(key)) {
      if (flip_if_negative == 0) return static_cast<Storage>(hole_begin ^ flip);
      return static_cast<Storage>(sign - (uint64_t{1} << (fraction_bits(type) - 1)));
    }
    const auto value = static_cast<Storage>((key + (hole_size == 1 && key >= shift_above ? 1 : 0)) ^ flip);
    return (value & sign) != 0 ? value ^ static_cast<Storage>(flip_if_negative) : value;
  }

  /// The value of a key that is not missing, rounded to float64.
  RANKWISE_PORTABLE double value(uint64_t key) const {
    const auto narrow = static_cast<uint32_t>(key);
    switch (type.bytes) {
      case 1: return number(bits<uint8_t>(narrow));
      case 2: return number(bits<uint16_t>(narrow));
      case 4: return number(bits<uint32_t>(narrow));
      default: return number(bits<uint64_t>(key));
    }
  }

  /// What an element with these bits is worth.
  template <class Storage>
  RANKWISE_PORTABLE double number(Storage element) const {
    if (type.kind == ElementType::Kind::unsigned_integer) return static_cast<double>(element);
    if (type.kind == ElementType::Kind::signed_integer)
      return static_cast<double>(static_cast<std::make_signed_t<Storage>>(element));
    if constexpr (sizeof(Storage) >= 4) {
      std::conditional_t<sizeof(Storage) == 8, double, float> real = 0;
      memcpy(&real, &element, sizeof real);
      return real;
    } else {
      return number_of_half(element);
    }
  }
};

/// An array [outer][pitch][inner] in device memory. A column runs down the middle axis; columns are counted
/// in C order over the other two.
struct Columns {
  std::byte* address = nullptr;
  KeyFormat format;
  int64_t outer = 1;
  int64_t rows = 0;  ///< Of the longest column.
  int64_t inner = 1;
  int64_t pitch = rows;
  Span<const int64_t> lengths = {};  ///< Empty if all columns have `rows`.
  Span<const int64_t> tops = {};     ///< If not empty, where each column starts; `inner` is then 1.

  constexpr int64_t count() const { return outer * inner; }
  constexpr int64_t bytes() const { return count() * rows * format.type.bytes; }

  /// Its next row is `inner` elements on.
  template <class Storage>
  constexpr Storage* top_of(int64_t column) const {
    const int64_t offset = tops.size() > 0 ? tops.address()[column]
                           : outer == 1    ? column
                           : inner == 1    ? column * pitch
                                           : column / inner * pitch * inner + column % inner;
    return reinterpret_cast<Storage*>(address) + offset;
  }

  constexpr int64_t length_of(int64_t column) const {
    return lengths.size() == 0 ? rows : lengths.address()[column];
  }

  /// Each row of `block` is a column.
  static Columns along_rows(const Block& block, const KeyFormat& format) {
    return {block.bytes().address(), format, block.rows(), block.columns(), 1};
  }
};

}  // namespace rankwise
