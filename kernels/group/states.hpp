// What is known so far of each group. A group has a slot, and a cell in it for each column of values.
#pragma once

#include "kernels/group/variance.hpp"
#include "kernels/primitives/atomics.hpp"

namespace rankwise::group {

/// The extremes are always kept.
struct Tracking {
  bool counts = false;
  bool positions = false;
  bool sums = false;
  bool squares = false;  ///< Only with sums.
};

/// The lowest key is kept as its complement, and so are positions. Then zeros are an empty cell, and every
/// update is a maximum.
template <class Word>
struct alignas(2 * sizeof(Word)) Ends {
  Word low;
  Word high;

  constexpr bool is_empty() const { return (low | high) == 0; }
};

/// What decides the size of a table of one column.
struct TableShape {
  ElementType values;
  bool has_counts = false;
  int limbs = 0;
  int64_t slots = 0;
};

/// In device memory. What is not tracked is null.
struct States {
  KeyFormat format;  ///< Of the values.
  int64_t slots = 0;
  int64_t columns = 1;
  Digits digits = {};
  std::byte* extremes = nullptr;
  int64_t* counts = nullptr;
  Ends<uint64_t>* positions = nullptr;  ///< The first rows that hold the extremes.
  int64_t* limbs = nullptr;
  uint32_t* met_missing = nullptr;  ///< For each slot: it shows a group that has no other values.
  int64_t* square_limbs = nullptr;

  constexpr TableShape shape() const { return {format.type, counts != nullptr, digits.count, slots}; }

  template <class Key>
  constexpr Ends<Key>& ends(int64_t cell) const {
    return reinterpret_cast<Ends<Key>*>(extremes)[cell];
  }
  constexpr int64_t* sum(int64_t cell) const { return limbs + cell * digits.count; }
  constexpr int64_t* squares(int64_t cell) const { return square_limbs + cell * digits.of_squares().count; }

  constexpr bool has_rows(int64_t slot) const {
    for (int64_t cell = slot * columns; cell < (slot + 1) * columns; ++cell) {
      if (!(format.type.bytes == 8 ? ends<uint64_t>(cell).is_empty() : ends<uint32_t>(cell).is_empty()))
        return true;
    }
    return met_missing[slot] != 0;
  }

  /// On a CPU, starts to fetch a slot, or the start of a wide one.
  [[gnu::always_inline]] RANKWISE_PORTABLE void look_ahead([[maybe_unused]] int64_t slot) const {
#ifndef __CUDA_ARCH__
    const int64_t cell = slot * columns;
    __builtin_prefetch(extremes + cell * (format.type.bytes == 8 ? 16 : 8), 1);
    if (counts != nullptr) __builtin_prefetch(counts + cell, 1);
    if (limbs != nullptr) fetch_limbs(sum(cell), columns * digits.count);
    if (square_limbs != nullptr) fetch_limbs(squares(cell), columns * digits.of_squares().count);
#endif
  }

  // Threads may do these at the same time.

  /// `held` is what the cell had at some time. A better extreme makes its position unknown.
  template <class Key>
  RANKWISE_PORTABLE void raise(int64_t cell, Ends<Key> held, Ends<Key> found) const {
    Ends<Key>& own = ends<Key>(cell);
    if (positions == nullptr) {
      if (found.low > held.low) atomic_max(own.low, found.low);
      if (found.high > held.high) atomic_max(own.high, found.high);
      return;
    }
    if (found.low > held.low && atomic_max(own.low, found.low) < found.low) clear(positions[cell].low);
    if (found.high > held.high && atomic_max(own.high, found.high) < found.high) clear(positions[cell].high);
  }

  RANKWISE_PORTABLE void note_missing(int64_t slot) const {
    if (atomic_peek(met_missing[slot]) == 0) atomic_max(met_missing[slot], 1);
  }

  /// Calls `add(word, amount)` for the count and the digits of an element that is not missing.
  template <class Storage, class Add>
  RANKWISE_PORTABLE void tally(int64_t cell, Storage bits, Add add) const {
    if (counts != nullptr) add(counts[cell], 1);
    if (limbs == nullptr) return;
    const Term term = Term::of(bits, format.type.kind);
    for (int index = 0; index < digits_per_term<Storage>; ++index) {
      const int64_t digit = term.digit(index);
      if (digit != 0) add(sum(cell)[term.first_limb(digits) + index], term.is_negative ? -digit : digit);
    }
  }

 private:
  [[gnu::always_inline]] static void fetch_limbs(const int64_t* first, int64_t count) {
    constexpr int64_t in_a_line = 8;
    for (int64_t limb = 0; limb < std::min(count, 6 * in_a_line); limb += in_a_line)
      __builtin_prefetch(first + limb, 1);
    __builtin_prefetch(first + count - 1, 1);
  }

  RANKWISE_PORTABLE static void clear(uint64_t& word) { atomic_replace(word, atomic_peek(word), 0); }
};

/// The slot of each row: its id less `offset`. A row whose slot is not in the table is passed over.
struct Slots {
  const uint32_t* ids = nullptr;
  uint32_t offset = 0;

  constexpr uint32_t of(int64_t row) const { return ids[row] - offset; }
};

inline constexpr uint32_t no_slot = ~uint32_t{0};

/// Values with the slots of their rows. They are the table's columns from `first_column` on.
struct Rows {
  Columns values;
  Slots slots;
  int64_t first_column = 0;
  int64_t first_position = 0;
  const uint32_t* origins = nullptr;  ///< If the rows were moved, where each was.
  uint32_t* strays = nullptr;         ///< With a small table: is set by a row whose slot or digits it lacks.

  /// Calls `visit(slot, cell, row)` for element `index` of the values, unless its row is passed over.
  template <class Visit>
  RANKWISE_PORTABLE void place(int64_t outer, int64_t index, const States& table, Visit visit) const {
    const int64_t row = values.inner == 1 ? index : index / values.inner;
    const int64_t column = first_column + outer * values.inner + (index - row * values.inner);
    if (const int64_t slot = slots.of(row); slot < table.slots)
      visit(slot, slot * table.columns + column, row);
  }

  template <class Storage>
  constexpr const Storage* layer(int64_t outer) const {
    return reinterpret_cast<const Storage*>(values.address) + outer * values.pitch * values.inner;
  }
  constexpr int64_t layer_size() const { return values.rows * values.inner; }
};

}  // namespace rankwise::group
