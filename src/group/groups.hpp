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

/// Collective. `keys` has one for each row of `along`, which describes `values`.
Groups groups_of_array(const JobContext& context, Array& values, const AxisLayout& along, Array& keys,
                       Tracking tracking);

/// Every key that occurs, sorted, with its number of rows.
struct KeyCounts {
  std::vector<uint64_t> keys;
  std::vector<int64_t> rows;
  int64_t rows_without_key = 0;
};

/// Collective. Every rank gets the whole, in host memory.
KeyCounts count_keys(const JobContext& context, Array& keys);

constexpr double group_core_seconds(double values) { return 4e-9 * values; }

}  // namespace rankwise::group
