// Takes rows into the states of their groups.
#pragma once

#include "kernels/group/states.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::group {

/// Whether `accumulate` tells of `Rows::strays`.
bool is_small_table(const Stream& stream, TableShape shape);

/// The memory with which `accumulate` is fastest. Less will do, and so will none.
int64_t useful_scratch_bytes(const Stream& stream, const Rows& rows, const States& table);

/// For at most `most_additions` rows, whose terms fit the table's digits. `bounds` is for `find_positions`.
void accumulate(Stream& stream, const Rows& rows, const States& table, Bytes scratch,
                Span<Ends<uint64_t>> bounds);

/// Lists the slots that have rows, in order, and counts them.
void list_slots(Stream& stream, const States& table, Span<int64_t> slots, Span<int64_t> count, Bytes scratch);
constexpr int64_t listing_scratch_bytes(int64_t slots) { return 4096 + slots / 16; }

namespace gpu {
decltype(group::is_small_table) is_small_table;
decltype(group::useful_scratch_bytes) useful_scratch_bytes;
decltype(group::accumulate) accumulate;
decltype(group::list_slots) list_slots;
}  // namespace gpu

}  // namespace rankwise::group
