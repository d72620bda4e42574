// Eight letters of text in one word, of which the first is the lowest byte.
#pragma once

#include <bit>
#include <cstdint>
#include <cstring>

namespace rankwise::io {

static_assert(std::endian::native == std::endian::little);

constexpr uint64_t each_byte(uint8_t value) { return value * uint64_t{0x0101010101010101}; }

/// The high bit of each byte of `word` that is less than `bound`, which is at most 128.
inline uint64_t mark_all_below(uint64_t word, uint8_t bound) {
  return ~(((word | each_byte(0x80)) - each_byte(bound)) | word) & each_byte(0x80);
}

inline uint64_t mark_letter(uint64_t word, char letter) {
  return mark_all_below(word ^ each_byte(letter), 1);
}

/// A bit for each byte, of the high bits.
inline uint32_t packed_marks(uint64_t marks) {
  return static_cast<uint32_t>(marks * 0x0002040810204081 >> 56);
}

inline uint64_t word_at(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

/// A digit's byte is its value.
inline uint64_t digits_at(const char* at) { return word_at(at) ^ each_byte('0'); }

/// The high bit of the first byte that is no digit, and perhaps of later ones.
inline uint64_t mark_other_than_digits(uint64_t digits) {
  return ((digits + each_byte(0x80 - 10)) | digits) & each_byte(0x80);
}

inline uint32_t value_of_digits(uint64_t digits) {
  digits = digits * (10 << 8 | 1) >> 8 & 0x00FF00FF00FF00FF;
  digits = digits * (100 << 16 | 1) >> 16 & 0x0000FFFF0000FFFF;
  return static_cast<uint32_t>(digits * (uint64_t{10000} << 32 | 1) >> 32);
}

}  // namespace rankwise::io
