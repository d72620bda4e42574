#include "kernels/primitives/transpose.hpp"
#include "kernels/runtime/launch.cuh"
#include "kernels/runtime/loops.hpp"

namespace rankwise::gpu {
namespace {

constexpr int tile_columns = 32;
constexpr int tile_rows = 64;
constexpr int warps = 8;
// With fewer columns side by side, a warp that runs down one of them wastes less than a tile would.
constexpr int64_t narrowest_for_tiles = 8;

/// Lanes run along the rows of the array on one side of a tile, and down its columns on the other.
template <class Storage, bool gathers>
__global__ void __launch_bounds__(warps* warp_size)
    move_tiles(Columns columns, int64_t first_column, Matrix<KeyOf<Storage>> keys, unsigned tiles_across) {
  await_earlier_kernels();
  __shared__ KeyOf<Storage> tile[tile_columns][tile_rows + 1];
  const int lane = threadIdx.x % warp_size;
  const int warp = threadIdx.x / warp_size;
  const int64_t left = int64_t{blockIdx.x % tiles_across} * tile_columns;
  const int64_t top = int64_t{blockIdx.x / tiles_across} * tile_rows;
  const int width = static_cast<int>(std::min<int64_t>(+tile_columns, keys.rows() - left));
  const int height = static_cast<int>(std::min<int64_t>(+tile_rows, columns.rows - top));

  const auto move_elements = [&] {
    if (lane >= width) return;
    Storage* const elements =
        columns.top_of<Storage>(first_column + left + lane) + (top + warp) * columns.inner;
    Storage held[tile_rows / warps];  // Streamed, so that the cache keeps the keys for what follows.
#pragma unroll
    for (int turn = 0; turn < tile_rows / warps; ++turn) {
      if (gathers && turn * warps + warp < height)
        held[turn] = __ldcs(&elements[turn * warps * columns.inner]);
    }
#pragma unroll
    for (int turn = 0; turn < tile_rows / warps; ++turn) {
      const int row = turn * warps + warp;
      if (row >= height) break;
      if constexpr (gathers) {
        tile[lane][row] = columns.format.key(held[turn]);
      } else {
        elements[turn * warps * columns.inner] = columns.format.bits<Storage>(tile[lane][row]);
      }
    }
  };
  const auto move_keys = [&] {
#pragma unroll
    for (int turn = 0; turn < tile_columns * tile_rows / (warps * warp_size); ++turn) {
      const int column = turn / 2 * warps + warp;
      const int row = turn % 2 * warp_size + lane;
      if (column >= width || row >= height) continue;
      if constexpr (gathers) {
        keys(left + column, top + row) = tile[column][row];
      } else {
        tile[column][row] = keys(left + column, top + row);
      }
    }
  };

  gathers ? move_elements() : move_keys();
  __syncthreads();
  gathers ? move_keys() : move_elements();
}

template <class Storage, bool gathers>
struct MoveCell {
  Columns columns;
  int64_t first_column;
  Matrix<KeyOf<Storage>> keys;

  __device__ void operator()(int64_t index, int64_t row) const {
    Storage& element = columns.top_of<Storage>(first_column + index)[row * columns.inner];
    if constexpr (gathers) {
      keys(index, row) = columns.format.key(element);
    } else {
      element = columns.format.bits<Storage>(keys(index, row));
    }
  }
};

template <bool gathers>
void move(Stream& stream, const Columns& columns, int64_t first_column, const Block& block) {
  if (block.rows() == 0 || columns.rows == 0) return;
  StorageTypes::visit(columns.format.storage_type(), [&]<class Storage>(Storage) {
    const Matrix<KeyOf<Storage>> keys = block.as<KeyOf<Storage>>();
    if (std::min(columns.inner, keys.rows()) < narrowest_for_tiles) {
      return gpu::for_each_cell(stream, keys.rows(), columns.rows,
                                MoveCell<Storage, gathers>{columns, first_column, keys});
    }
    const int64_t across = ceil_div(keys.rows(), tile_columns);
    launch(stream, move_tiles<Storage, gathers>,
           {across * ceil_div(columns.rows, tile_rows), warps * warp_size}, columns, first_column, keys,
           across);
  });
}

}  // namespace

void gather_keys(Stream& stream, const Columns& columns, int64_t first_column, const Block& keys) {
  move<true>(stream, columns, first_column, keys);
}

void scatter_keys(Stream& stream, const Block& keys, const Columns& columns, int64_t first_column) {
  move<false>(stream, columns, first_column, keys);
}

}  // namespace rankwise::gpu
