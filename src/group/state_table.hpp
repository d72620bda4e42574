// The memory behind `States`.
#pragma once

#include <array>

#include "kernels/group/states.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::group {

/// What all tables of one job have in common.
struct TableKind {
  KeyFormat values;
  int64_t columns = 1;
  Tracking tracking;

  /// Of a slot: its extremes, positions, counts, limbs, limbs of squares and mark of missing values.
  std::array<int64_t, 6> field_bytes(Digits digits) const;
  int64_t slot_bytes(Digits digits) const;
  int64_t least_slot_bytes() const {
    return slot_bytes(tracking.sums ? digits_for(values.type, 0, 0) : Digits{});
  }
};

class StateTable {
 public:
  /// Its slots are empty.
  StateTable(Device& device, const TableKind& kind, int64_t slots, Digits digits);

  int64_t slots() const { return fields_.front().rows(); }
  Digits digits() const { return digits_; }
  /// Each has a row for every slot.
  const std::array<Block, 6>& fields() const { return fields_; }
  States states(Range slots) const;
  States states() const { return states({0, slots()}); }

 private:
  TableKind kind_;
  Digits digits_;
  Buffer<std::byte> memory_;
  std::array<Block, 6> fields_;
};

}  // namespace rankwise::group
