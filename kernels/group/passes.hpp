// The passes over tables of groups, and the one over rows that finds the positions of extremes.
#pragma once

#include "kernels/group/keys.hpp"

namespace rankwise::group {

/// If the table has positions, follows the update of its extremes by the same rows. `bounds` is one element
/// of scratch.
void find_positions(Stream& stream, const Rows& rows, const States& table, Span<Ends<uint64_t>> bounds);

/// If the table has sums of squares, adds those of the rows.
void add_squares(Stream& stream, const Rows& rows, const States& table);

void count_up(Stream& stream, Span<uint32_t> numbers);

/// Which slots a pass takes: those listed, or else consecutive ones.
struct SlotList {
  int64_t first = 0;
  const int64_t* listed = nullptr;
  const uint32_t* ids = nullptr;

  constexpr int64_t of(int64_t index) const {
    return listed != nullptr ? listed[index] : ids != nullptr ? ids[index] : first + index;
  }
};

/// Adds `count` slots of one table to as many different slots of another, whose digits include its own.
void combine(Stream& stream, const States& to, SlotList targets, const States& from, SlotList origins,
             int64_t count);

/// Makes room in every limb for `most_additions`.
void carry(Stream& stream, const States& table);

void gather_slot_keys(Stream& stream, SlotKeys keys, SlotList slots, Span<uint64_t> gathered);

/// Each is [group][column], or null if it is not wanted.
struct Statistics {
  int64_t* count = nullptr;
  std::byte* min = nullptr;  ///< Of the values' type, and missing for a cell without values.
  std::byte* max = nullptr;
  int64_t* argmin = nullptr;
  int64_t* argmax = nullptr;
  std::byte* sum = nullptr;  ///< int64 for integers, and otherwise float64.
  double* mean = nullptr;
  double* variance = nullptr;
  double* deviation = nullptr;
  /// With integer sums. Starts at zero, and gets the complement of the first cell whose sum passes int64.
  uint64_t* overflow = nullptr;
  int64_t ddof = 0;
  /// With fewer values, all but the count are missing. If it is above 0, an integer sum is then the lowest
  /// int64.
  int64_t min_count = 0;
};

void finish(Stream& stream, const States& table, SlotList slots, int64_t count, const Statistics& statistics);

}  // namespace rankwise::group
