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
  // Rows that lie far apart often share a set of the cache, so whole ones are first brought together.
  Storage tile[tile_rows][tile_columns];
  const bool is_copied = columns.tops.size() == 0 && some.size() == tile_columns &&
                         columns.inner > tile_columns &&
                         corner(some.end - 1) - corner(some.begin) == tile_columns - 1;
  const Storage* const first = corner(some.begin);
  for (int64_t row = 0; is_copied && row < rows.size(); ++row)
    std::copy_n(first + row * columns.inner, tile_columns, tile[row]);
  const int64_t stride = is_copied ? tile_columns : columns.inner;
  for (int64_t index = some.begin; index < some.end; ++index) {
    const Storage* const from = is_copied ? &tile[0][0] + (index - some.begin) : corner(index);
    KeyOf<Storage>* const to = &keys(index, rows.begin);
    for (int64_t row = 0; row < rows.size(); ++row) to[row] = from[row * stride];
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
