// Between columns as a file has them and columns of keys that each lie in one piece.
#pragma once

#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// Row i of `keys` becomes the keys of column `first_column + i`. All columns have the same length.
void gather_keys(Stream& stream, const Columns& columns, int64_t first_column, const Block& keys);

/// The inverse: turns the keys into elements of those columns.
void scatter_keys(Stream& stream, const Block& keys, const Columns& columns, int64_t first_column);

namespace gpu {
decltype(rankwise::gather_keys) gather_keys;
decltype(rankwise::scatter_keys) scatter_keys;
}  // namespace gpu

}  // namespace rankwise
