// Each round is a kernel that copies the operands to scratch and only reads the matrix, then a product that
// reads only those copies and its own tile. No block reads what another block of its launch writes.
#include "kernels/apsp/closure.hpp"
#include "kernels/apsp/min_plus_wide.cuh"
#include "kernels/runtime/launch.cuh"

namespace rankwise::apsp::gpu {
namespace {

/// Some neighbouring entries of a row or a column.
template <class W, int size>
struct alignas(std::min<int>(16, size * sizeof(W))) Line {
  W at[size];
};

/// Those in the rows, or in the columns, of two successive pivots.
template <class T, int size>
struct TwoLines {
  Line<Word<T>, size> first;
  Line<Word<T>, size> second;

  /// As they are once the first pivot is taken in. `link` leads from the one pivot to the other.
  __device__ TwoLines after_first(Word<T> link) const {
    TwoLines lines = *this;
#pragma unroll
    for (int i = 0; i < size; ++i) lines.second.at[i] = add_min<Word<T>>(first.at[i], link, second.at[i]);
    return lines;
  }
};

template <class T, int size, class Both>
__device__ TwoLines<T, size> lines_at(const Both& both, int index) {
  using Own = Line<Word<T>, size>;
  return {reinterpret_cast<const Own*>(both[0])[index], reinterpret_cast<const Own*>(both[1])[index]};
}

/// A thread's entries of a tile, in four rows.
template <class T, int width = 4>
struct Patch {
  Word<T> at[4][width];

  __device__ Patch(Matrix<const T> entries, int64_t row, int64_t column) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const auto line = reinterpret_cast<const Line<T, width>&>(entries(row + i, column));
#pragma unroll
      for (int j = 0; j < width; ++j) at[i][j] = line.at[j];
    }
  }

  __device__ Line<Word<T>, 4> row(int i) const { return {at[i][0], at[i][1], at[i][2], at[i][3]}; }
  __device__ Line<Word<T>, 4> column(int j) const { return {at[0][j], at[1][j], at[2][j], at[3][j]}; }

  __device__ void relax(const TwoLines<T, 4>& to_pivots, const TwoLines<T, width>& from_pivots,
                        uint32_t one) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
#pragma unroll
      for (int j = 0; j < width; ++j) {
        at[i][j] = relax_cell<Word<T>>(at[i][j], to_pivots.first.at[i], from_pivots.first.at[j],
                                       to_pivots.second.at[i], from_pivots.second.at[j], j % 2 == 1, one);
      }
    }
  }

  /// Stores the patch transposed and in filled words, as the product wants it.
  __device__ void pack(Matrix<Quad<Word<T>>> to_pivots, int64_t pivot, int64_t row_quad) const {
#pragma unroll
    for (int j = 0; j < width; ++j) {
      to_pivots(pivot + j, row_quad) = {fill_word<T>(at[0][j]), fill_word<T>(at[1][j]),
                                        fill_word<T>(at[2][j]), fill_word<T>(at[3][j])};
    }
  }
};

template <class T>
__global__ void __launch_bounds__(tile_threads)
    pack_pivot_columns(Matrix<const T> rows, Range skipped, int64_t first_pivot,
                       Matrix<Quad<Word<T>>> to_pivots) {
  await_earlier_kernels();
  const int64_t row_quad = int64_t{blockIdx.x} * side + threadIdx.x / side;
  const int64_t pivot = int64_t{blockIdx.y} * tile_size + threadIdx.x % side * 4;
  Patch<T>(rows, kept_row(4 * row_quad, skipped), first_pivot + pivot).pack(to_pivots, pivot, row_quad);
}

/// Prepares the round of one tile of pivots, whose rows start at `pivot_row`.
///
/// The first blocks take some rows of the pivot columns each and run Floyd-Warshall on them, along with a
/// private copy of the diagonal tile: repeating that costs less than a launch to share it. The rest copy the
/// pivot rows.
template <class T, int width>
__global__ void __launch_bounds__(tile_threads)
    prepare_round(Matrix<const T> rows, int64_t pivot_row, int64_t first_pivot,
                  Matrix<Quad<Word<T>>> to_pivots, Span<uint4> from_pivots, uint32_t one) {
  await_earlier_kernels();
  constexpr int across = tile_size / width;
  constexpr int down = tile_threads / across;
  const int64_t row_blocks = rows.rows() / (4 * down);
  if (blockIdx.x >= row_blocks) {
    const auto* words = reinterpret_cast<const uint4*>(&rows(pivot_row, 0));
    const int64_t stride = (gridDim.x - row_blocks) * tile_threads;
#pragma unroll 4
    for (int64_t at = (blockIdx.x - row_blocks) * tile_threads + threadIdx.x; at < from_pivots.size();
         at += stride) {
      from_pivots[at] = words[at];
    }
    return;
  }

  // Two copies of each, so that one barrier for two pivots is enough.
  __shared__ Line<Word<T>, 4> pivot_rows[2][2][side], diagonal_to_pivots[2][2][side],
      own_to_pivots[2][2][down];
  const int x = threadIdx.x % side;
  const int y = threadIdx.x / side;
  const int own_x = threadIdx.x % across;
  const int own_y = threadIdx.x / across;
  const int64_t row_quad = int64_t{blockIdx.x} * down + own_y;
  Patch<T> diagonal(rows, pivot_row + 4 * y, first_pivot + 4 * x);
  Patch<T, width> own(rows, 4 * row_quad, first_pivot + width * own_x);

  for (int holder = 0; holder < side; ++holder) {
#pragma unroll
    for (int pair = 0; pair < 2; ++pair) {
#pragma unroll
      for (int k = 2 * pair; k < 2 * pair + 2; ++k) {
        if (y == holder) pivot_rows[pair][k % 2][x] = diagonal.row(k);
        if (x == holder) diagonal_to_pivots[pair][k % 2][y] = diagonal.column(k);
        if (own_x == (4 * holder + k) / width) own_to_pivots[pair][k % 2][own_y] = own.column(k % width);
      }
      __syncthreads();
      const Word<T> forth = pivot_rows[pair][0][holder].at[2 * pair + 1];
      const Word<T> back = pivot_rows[pair][1][holder].at[2 * pair];
      diagonal.relax(lines_at<T, 4>(diagonal_to_pivots[pair], y).after_first(forth),
                     lines_at<T, 4>(pivot_rows[pair], x).after_first(back), one);
      own.relax(lines_at<T, 4>(own_to_pivots[pair], own_y).after_first(forth),
                lines_at<T, width>(pivot_rows[pair], own_x).after_first(back), one);
    }
  }
  own.pack(to_pivots, width * own_x, row_quad);
}

template <class T>
void close_panel_of(Stream& stream, const Panel& panel, Bytes scratch) {
  using Quads = Quad<Word<T>>;
  const Block& rows = panel.rows;
  const int64_t split = relax_scratch_bytes(rows.type(), rows.rows(), tile_size);
  const Block to_pivots(scratch, type_of<Word<T>>, tile_size, rows.rows());
  const Block from_pivots(scratch.slice({split, scratch.size()}), rows.type(), tile_size, rows.columns());

  // With no other panel, nothing else runs meanwhile.
  const bool is_whole = padded_columns(rows.rows(), rows.type()) == rows.columns();
  // Where multiprocessors would be idle, four blocks share a tile.
  const int64_t tiles = rows.rows() / tile_size;
  const bool is_narrow = is_whole && 4 * tiles <= gpu_attribute(cudaDevAttrMultiProcessorCount);
  const int64_t blocks = (is_narrow ? 4 : 1) * tiles + rows.row_bytes() / strip_bytes;

  for (int64_t row = 0; row < rows.rows(); row += tile_size) {
    // Early blocks would crowd onto the multiprocessors that the product leaves first.
    launch(stream, is_narrow ? prepare_round<T, 1> : prepare_round<T, 4>, {blocks, tile_threads, 0, false},
           rows.as<const T>(), row, panel.first_pivot + row, to_pivots.as<Quads>(),
           from_pivots.bytes().as<uint4>(), 1U);
    multiply<T>(stream, {rows.as<Quads>(), {}, to_pivots.as<const Quads>(), from_pivots.as<const Quads>()},
                is_whole);
  }
}

template <class T>
void relax_of(Stream& stream, const Block& rows, Range skipped, const Panel& panel, Bytes scratch) {
  using Quads = Quad<Word<T>>;
  const Block to_pivots(scratch, type_of<Word<T>>, panel.rows.rows(), rows.rows() - skipped.size());
  const dim3 tiles(to_pivots.columns() / tile_size, to_pivots.rows() / tile_size);
  launch(stream, pack_pivot_columns<T>, {tiles, tile_threads, 0, false}, rows.as<const T>(), skipped,
         panel.first_pivot, to_pivots.as<Quads>());
  multiply<T>(stream, {rows.as<Quads>(), skipped, to_pivots.as<const Quads>(), panel.rows.as<const Quads>()});
}

}  // namespace

void close_panel(Stream& stream, const Panel& panel, Bytes scratch) {
  DistanceTypes::visit(panel.rows.type(), [&]<class T>(T) { close_panel_of<T>(stream, panel, scratch); });
}

void relax(Stream& stream, const Block& rows, Range skipped, const Panel& panel, Bytes scratch) {
  if (rows.rows() == skipped.size()) return;
  DistanceTypes::visit(rows.type(), [&]<class T>(T) { relax_of<T>(stream, rows, skipped, panel, scratch); });
}

}  // namespace rankwise::apsp::gpu
