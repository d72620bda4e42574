// Stable sorting of the rows of a block of keys.
#pragma once

#include <array>

#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// A block and a spare one of the same shape. Sorting may swap them; afterwards the first holds the result.
using BlockPair = std::array<Block, 2>;

/// An upper bound for `sort_rows`.
constexpr int64_t sort_scratch_bytes(int64_t row_length) {
  return (int64_t{1} << 16) + std::min<int64_t>(row_length, int64_t{1} << 30);
}

/// Sorts each row of `keys` on its own, by the lowest `bits` bits. Higher ones must be alike, unless `bits`
/// is a multiple of 8. `indices`, of int64, move with the keys, unless they have no rows.
void sort_rows(Stream& stream, BlockPair& keys, BlockPair& indices, int bits, Bytes scratch);

namespace gpu {
decltype(rankwise::sort_rows) sort_rows;
}

}  // namespace rankwise
