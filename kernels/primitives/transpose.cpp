#include "kernels/primitives/transpose.hpp"

#include "build_info.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise {
namespace {

// A tile's cache lines stay in L2 from its first column to its last, even if its rows share their sets.
constexpr int64_t tile_rows = 64;
constexpr int64_t tile_columns = 64;

/// Calls `move(elements, keys, count)` for each piece of a column.
template <class Storage, class Move>
void for_each_piece(int threads, const Columns& columns, int64_t first_column, const Block& block,
                    Move move) {
  const Matrix<KeyOf<Storage>> keys = block.as<KeyOf<Storage>>();
#pragma omp parallel for collapse(2) num_threads(threads) if (keys.rows() * columns.rows > 1 << 14)
  for (int64_t left = 0; left < keys.rows(); left += tile_columns) {
    for (int64_t top = 0; top < columns.rows; top += tile_rows) {
      for (int64_t index = left; index < std::min(left + tile_columns, keys.rows()); ++index) {
        move(columns.top_of<Storage>(first_column + index) + top * columns.inner, &keys(index, top),
             std::min(tile_rows, columns.rows - top));
      }
    }
  }
}

}  // namespace

void gather_keys(Stream& stream, const Columns& columns, int64_t first_column, const Block& keys) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::gather_keys(stream, columns, first_column, keys);
  }
  StorageTypes::visit(columns.format.storage_type(), [&]<class Storage>(Storage) {
    const auto move = [format = columns.format, stride = columns.inner](const Storage* from, auto* to,
                                                                        int64_t count) {
      for (int64_t row = 0; row < count; ++row) to[row] = from[row * stride];
      for (int64_t row = 0; row < count; ++row)
        to[row] = format.key(static_cast<Storage>(to[row]));  // in vectors
    };
    for_each_piece<Storage>(stream.threads(), columns, first_column, keys, move);
  });
}

void scatter_keys(Stream& stream, const Block& keys, const Columns& columns, int64_t first_column) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::scatter_keys(stream, keys, columns, first_column);
  }
  StorageTypes::visit(columns.format.storage_type(), [&]<class Storage>(Storage) {
    const auto move = [format = columns.format, stride = columns.inner](Storage* to, const auto* from,
                                                                        int64_t count) {
      for (int64_t row = 0; row < count; ++row) to[row * stride] = format.template bits<Storage>(from[row]);
    };
    for_each_piece<Storage>(stream.threads(), columns, first_column, keys, move);
  });
}

}  // namespace rankwise
