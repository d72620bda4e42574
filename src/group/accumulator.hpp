// One rank's table of groups, which grows to take whatever keys and sums come.
#pragma once

#include <functional>

#include "kernels/group/passes.hpp"
#include "kernels/group/survey.hpp"
#include "src/core/base/context.hpp"
#include "src/group/state_table.hpp"

namespace rankwise::group {

/// Rows in device memory, of the table's columns from `first_column` on.
struct Batch {
  KeyColumn keys;
  Columns values;
  int64_t first_column = 0;
  int64_t first_position = 0;

  Batch slice(Range rows) const {
    Batch part{keys.slice(rows), values, first_column, first_position + rows.begin};
    part.values.address += rows.begin * values.inner * values.format.type.bytes;
    part.values.rows = rows.size();
    return part;
  }
};

/// The slots in use, in the order of their keys.
struct Listing {
  Buffer<int64_t> memory;  ///< Empty if all are, and already in order.
  int64_t count = 0;

  SlotList from(int64_t first) const {
    return {first, memory.span().size() > 0 ? memory.span().address() + first : nullptr};
  }
};

/// While keys are integers that fill their range well enough, a key's slot is its distance from the lowest.
/// From then on slots are given out through a hash table.
class Accumulator {
 public:
  /// `rows` is about how many will come.
  Accumulator(const JobContext& context, const TableKind& kind, ElementType key_type, int64_t rows);

  /// Returns the number of rows whose key is missing.
  int64_t add(const Batch& batch);
  /// Adds the slots of another table. Within each of its `parts`, the order keys are all different.
  void merge(Span<const uint64_t> keys, const States& other, const std::vector<Range>& parts);

  States states() const { return table_.states({0, slots_}); }
  int64_t bytes() const;
  Listing list() const;
  /// The order keys of part of a listing.
  Buffer<uint64_t> keys_of(const Listing& listing, Range part) const;

 private:
  Survey survey(const KeyColumn& keys, const Columns* floats, Extent extent = Extent::all) const;
  /// False, with nothing added, if a sample has not shown all that the table needs.
  bool add_on_a_guess(const Batch& batch, const Columns* floats);
  void make_room(const KeyColumn& keys, Ends<uint64_t> range, Digits digits);
  bool suits_dense(const KeyColumn& keys, uint64_t distance, Digits digits) const;
  /// Slot 0 becomes slot `shift` of a new table.
  void move_to(int64_t capacity, Digits digits, int64_t shift);
  void start_hashing(Digits digits);
  void hash(const KeyColumn& keys, Span<uint32_t> ids);
  int64_t foresee_slots(int64_t rows, int64_t count) const;
  void for_each_part(const KeyColumn& keys, const std::function<void(Range, Slots)>& take);
  void add_part(const Rows& rows);

  JobContext context_;
  TableKind kind_;
  int64_t expected_rows_;
  StateTable table_;
  int64_t slots_ = 0;      ///< In use, of the table's.
  int64_t additions_ = 0;  ///< To any limb, since the last carries.
  bool is_hashed_;
  bool may_guess_ = true;  ///< Until a guess has failed.
  int64_t fewest_groups_ = 0;
  uint64_t lowest_ = 0;
  Buffer<uint64_t> keys_;  ///< Of hashed slots.
  Buffer<uint32_t> cells_;
};

}  // namespace rankwise::group
