// The groups of rows that are shared out over the ranks.
#pragma once

#include "src/core/slab_plan.hpp"
#include "src/group/accumulator.hpp"

namespace rankwise::group {

/// A rank's rows.
struct Shard {
  ElementType key_type;
  int64_t rows = 0;
  int64_t batches = 0;
  /// Queues a batch's way into device memory, where it stays until the next call.
  std::function<Batch(int64_t)> load;
};

/// Each rank ends with a range of the groups, in the order of their keys.
struct Groups {
  Accumulator table;
  Listing listing;
  Range own;
  int64_t total = 0;
  int64_t rows_without_key = 0;  ///< Of all ranks.
};

/// Collective. Refuses a table that does not fit.
Groups find_groups(const JobContext& context, const TableKind& kind, const Shard& shard);

/// Collective. `table` has this rank's range of the groups, and `without_key` counts its rows.
Groups list_groups(World& world, Accumulator table, int64_t without_key);

/// For messages.
std::string name_of_table(const TableKind& kind);

/// A batch, and a table that is still to be sent, may each take this part of the memory.
inline constexpr int64_t parts_of_memory = 8;
inline int64_t usual_batch_bytes(const Device& device) { return device.is_gpu() ? 256 << 20 : 16 << 20; }

}  // namespace rankwise::group
