// The two steps of blocked Floyd-Warshall. All blocks are padded as distance.hpp says.
#pragma once

#include <type_traits>

#include "kernels/apsp/distance.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::apsp {

/// The rows of consecutive pivots.
struct Panel {
  Block rows;
  int64_t first_pivot = 0;
};

/// Lets the panel's own rows take paths through its pivots, in any order.
void close_panel(Stream& stream, const Panel& panel, Bytes scratch);

/// Lets `rows` take paths through the pivots of a closed panel: a min-plus product of their pivot columns
/// and the panel. The tiles of rows in `skipped` stay as they are, and only they may overlap the panel.
void relax(Stream& stream, const Block& rows, Range skipped, const Panel& panel, Bytes scratch);

namespace gpu {
decltype(apsp::close_panel) close_panel;
decltype(apsp::relax) relax;
}  // namespace gpu

/// The product reads the pivot columns from a copy, since it overwrites them. There an entry fills a word,
/// a 16-bit one by standing twice, so that it can be added to two neighbouring entries at once.
template <class T>
using Word = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

template <class T>
constexpr Word<T> fill_word(Word<T> entry) {
  return sizeof(T) == 2 ? entry * 0x10001U : entry;
}

constexpr int64_t relax_scratch_bytes(ElementType type, int64_t rows, int64_t pivots) {
  return rows * pivots * std::max<int64_t>(type.bytes, 4);
}

constexpr int64_t close_scratch_bytes(ElementType type, int64_t pivots, int64_t columns) {
  return relax_scratch_bytes(type, pivots, tile_size) + tile_size * columns * type.bytes;
}

/// The `index`th row that is not skipped.
constexpr int64_t kept_row(int64_t index, Range skipped) {
  return index < skipped.begin ? index : index + skipped.size();
}

}  // namespace rankwise::apsp
