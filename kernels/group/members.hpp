// Brings the values of each group together, for work that needs them all.
#pragma once

#include "kernels/group/keys.hpp"

namespace rankwise::group {

/// Some groups, and the room for the keys of their values: [group][column][member].
struct Members {
  Span<const uint64_t> group_keys;  ///< Sorted.
  Span<const int64_t> starts;       ///< The members before each group, and after the last.
  Span<int64_t> filled;             ///< Of each group. Starts at zero.
  std::byte* value_keys;
};

/// Finds room for the rows that belong to the groups, in any order. `places` gets an element for each row.
void place_members(Stream& stream, const KeyColumn& keys, const Members& members, int64_t columns,
                   Span<Range> places);
/// Puts the values of those rows there, of the columns from `first_column` on.
void move_members(Stream& stream, const Columns& values, int64_t first_column, Span<const Range> places,
                  const Members& members);

/// Where each column of each group lies among the value keys.
void describe_members(Stream& stream, const Members& members, int64_t columns, Span<int64_t> tops,
                      Span<int64_t> lengths);

/// Counts the different values of each of `columns`, which are all that those describe, and hold the keys of
/// `values`. `cells` is scratch, with two for each member. A column has fewer than 2^32.
void count_distinct(Stream& stream, const Columns& columns, const KeyFormat& values, Span<uint32_t> cells,
                    Span<int64_t> counts);

}  // namespace rankwise::group
