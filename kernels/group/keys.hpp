// From the keys of rows to slots.
#pragma once

#include "kernels/group/states.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::group {

/// One key for each row, in device memory as the file has it.
struct KeyColumn {
  const std::byte* address = nullptr;
  KeyFormat format;
  int64_t rows = 0;

  KeyColumn slice(Range range) const {
    return {address + range.begin * format.type.bytes, format, range.size()};
  }

  /// The order key. -0 is the same key as +0.
  constexpr uint64_t at(int64_t row) const {
    switch (format.type.bytes) {
      case 1: return of<uint8_t>(row);
      case 2: return of<uint16_t>(row);
      case 4: return of<uint32_t>(row);
      default: return of<uint64_t>(row);
    }
  }

  constexpr bool is_missing(uint64_t key) const {
    return format.can_be_missing() &&
           key == (format.type.bytes == 8 ? last_key<uint64_t> : last_key<uint32_t>);
  }

 private:
  template <class Storage>
  constexpr uint64_t of(int64_t row) const {
    const Storage bits = reinterpret_cast<const Storage*>(address)[row];
    const bool is_zero = format.flip_if_negative != 0 && static_cast<Storage>(bits << 1) == 0;
    return format.key(is_zero ? Storage{0} : bits);
  }
};

/// From order keys to elements of the type of `format`.
void decode_keys(Stream& stream, Span<const uint64_t> keys, const KeyFormat& format, std::byte* elements);

/// Makes each of `codes`, which are of 32 or 64 bits, `radix` times itself plus a digit: the place of the
/// row's key among the `listed` ones, or without any its distance from `lowest`. All ones is a code that is
/// missing.
void append_digits(Stream& stream, const KeyColumn& keys, uint64_t lowest, uint64_t radix,
                   Span<const uint64_t> listed, const Block& codes);

/// The place of the last of `sorted` that is not above `key`, or else 0.
template <class T>
RANKWISE_PORTABLE int64_t place_among(Span<T> sorted, std::type_identity_t<T> key) {
  int64_t place = 0;
  for (int64_t open = sorted.size(); open > 1; open -= open / 2) {
    if (sorted[place + open / 2] <= key) place += open / 2;
  }
  return place;
}

/// The key of each slot: from a list, or else counting up from `lowest`.
struct SlotKeys {
  uint64_t lowest = 0;
  const uint64_t* list = nullptr;

  constexpr uint64_t of(int64_t slot) const { return list != nullptr ? list[slot] : lowest + slot; }
};

/// Each id becomes its key less `lowest`.
void find_dense_slots(Stream& stream, const KeyColumn& keys, uint64_t lowest, Span<uint32_t> ids);

/// Open addressing over a power of two of cells, at most half of them in use. A cell holds 0, or a slot
/// plus 1. It holds no key, so that no key need be set aside to mark an empty one.
struct KeyHash {
  Span<uint32_t> cells;
  Span<uint64_t> keys;  ///< Of the slots in use.
};

/// Fills the cells, which are zero, from the keys.
void rehash(Stream& stream, const KeyHash& hash);

/// The rows that brought new keys.
struct Newcomers {
  Span<uint32_t> rows;
  Span<int64_t> count;  ///< Starts at zero.
};

/// Finds or claims a cell for the key of each row, and leaves it in `ids`.
void claim_cells(Stream& stream, const KeyHash& hash, const KeyColumn& keys, Span<uint32_t> ids,
                 const Newcomers& newcomers);
/// Gives the newcomers the last slots of `hash`, which has grown by them, and turns `ids` into slots.
void settle_cells(Stream& stream, const KeyHash& hash, const KeyColumn& keys, Span<uint32_t> ids,
                  Span<const uint32_t> newcomers);

}  // namespace rankwise::group
