#include "kernels/primitives/transpose.hpp"

#include "build_info.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise {
namespace {

constexpr int64_t tile_rows = 64;
constexpr int64_t tile_columns = 64;

/// Calls `move(rows, columns)` for each tile.
template <class Move>
void for_each_tile(int threads, int64_t rows, int64_t columns, Move move) {
#pragma omp parallel for collapse(2) num_threads(threads) if (rows * columns > 1 << 14)
  for (int64_t left = 0; left < columns; left += tile_columns) {
    for (int64_t top = 0; top < rows; top += tile_rows)
      move(Range{top, std::min(top + tile_rows, rows)}, Range{left, std::min(left + tile_columns, columns)});
  }
}

template <class Storage>
void gather_tile(const Columns columns, int64_t first_column, Matrix<KeyOf<Storage>> keys, Range rows,
                 Range some) {
  const auto corner = [&](int64_t index) {
    return columns.top_of<Storage>(first_column + index) + rows.begin * columns.inner;
  };
  const bool has_whole_rows = columns.tops.size() == 0 && some.size() == tile_columns &&
                              columns.inner > tile_columns &&
                              corner(some.end - 1) - corner(some.begin) == tile_columns - 1;
  if (has_whole_rows) {
    // Rows that lie far apart often share a set of the cache, so they are first brought together.
    KeyOf<Storage> tile[tile_rows][tile_columns];
    const Storage* const first = corner(some.begin);
    for (int64_t row = 0; row < rows.size(); ++row) {
      for (int64_t index = 0; index < tile_columns; ++index)
        tile[row][index] = columns.format.key(first[row * columns.inner + index]);
    }
    for (int64_t index = 0; index < tile_columns; ++index) {
      KeyOf<Storage>* const to = &keys(some.begin + index, rows.begin);
      for (int64_t row = 0; row < rows.size(); ++row) to[row] = tile[row][index];
    }
    return;
  }
  for (int64_t index = some.begin; index < some.end; ++index) {
    const Storage* const from = corner(index);
    KeyOf<Storage>* const to = &keys(index, rows.begin);
    for (int64_t row = 0; row < rows.size(); ++row) to[row] = from[row * columns.inner];
    for (int64_t row = 0; row < rows.size(); ++row)
      to[row] = columns.format.key(static_cast<Storage>(to[row]));  // in vectors
  }
}

}  // namespace

void gather_keys(Stream& stream, const Columns& columns, int64_t first_column, const Block& keys) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::gather_keys(stream, columns, first_column, keys);
  }
  StorageTypes::visit(columns.format.storage_type(), [&]<class Storage>(Storage) {
    for_each_tile(stream.threads(), columns.rows, keys.rows(), [&](Range rows, Range some) {
      gather_tile<Storage>(columns, first_column, keys.as<KeyOf<Storage>>(), rows, some);
    });
  });
}

void scatter_keys(Stream& stream, const Block& keys, const Columns& columns, int64_t first_column) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::scatter_keys(stream, keys, columns, first_column);
  }
  StorageTypes::visit(columns.format.storage_type(), [&]<class Storage>(Storage) {
    const Matrix<KeyOf<Storage>> all = keys.as<KeyOf<Storage>>();
    for_each_tile(stream.threads(), columns.rows, keys.rows(), [=](Range rows, Range some) {
      const KeyFormat format = columns.format;
      const int64_t stride = columns.inner;
      for (int64_t index = some.begin; index < some.end; ++index) {
        Storage* const to = columns.top_of<Storage>(first_column + index);
        const KeyOf<Storage>* const from = &all(index, 0);
        for (int64_t row = rows.begin; row < rows.end; ++row)
          to[row * stride] = format.bits<Storage>(from[row]);
      }
    });
  });
}

}  // namespace rankwise
