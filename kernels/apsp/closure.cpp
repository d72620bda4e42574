#include "kernels/apsp/closure.hpp"

#include <algorithm>
#include <array>

#include "build_info.hpp"
#include "kernels/apsp/min_plus.hpp"
#include "kernels/runtime/indexing.hpp"

namespace rankwise::apsp {
namespace {

/// Plain Floyd-Warshall on the diagonal tile of a panel of one tile's pivots.
template <class T>
void close_diagonal(const Panel& panel) {
  const Matrix<T> rows = panel.rows.as<T>();
  for (int64_t k = 0; k < tile_size; ++k) {
    std::array<T, tile_size> from_pivot{};
    std::copy_n(&rows(k, panel.first_pivot), tile_size, from_pivot.begin());
    for (int64_t i = 0; i < tile_size; ++i) {
      T* const row = &rows(i, panel.first_pivot);
      const T to_pivot = row[k];
      for (int64_t j = 0; j < tile_size; ++j)
        row[j] = std::min(row[j], static_cast<T>(to_pivot + from_pivot[j]));
    }
  }
}

template <class T>
void relax_of(int threads, const Block& rows, Range skipped, const Panel& panel, Bytes scratch) {
  const Block to_pivots(scratch, type_of<Word<T>>, rows.rows() - skipped.size(), panel.rows.rows());
  const Matrix<const T> entries = rows.as<const T>();
  const Matrix<Word<T>> packed = to_pivots.as<Word<T>>();
#pragma omp parallel for num_threads(threads) if (packed.rows() > 4 * tile_size)
  for (int64_t index = 0; index < packed.rows(); ++index) {
    const T* const columns = &entries(kept_row(index, skipped), panel.first_pivot);
    std::transform(columns, columns + packed.columns(), &packed(index, 0), fill_word<T>);
  }
  cpu::multiply(threads, rows, skipped, to_pivots, panel.rows);
}

}  // namespace

void close_panel(Stream& stream, const Panel& panel, Bytes scratch) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::close_panel(stream, panel, scratch);
  }
  const Block& rows = panel.rows;
  const int64_t split = relax_scratch_bytes(rows.type(), rows.rows(), tile_size);
  const Block copy(scratch.slice({split, scratch.size()}), rows.type(), tile_size, rows.columns());
  for (const Range tile : Range{0, rows.rows()}.pieces(tile_size)) {
    const Panel pivots{rows.slice(tile), panel.first_pivot + tile.begin};
    DistanceTypes::visit(rows.type(), [&]<class T>(T) { close_diagonal<T>(pivots); });
    stream.copy(copy.bytes().address(), pivots.rows.bytes().address(), copy.bytes().size());
    relax(stream, pivots.rows, {}, {copy, pivots.first_pivot}, scratch);
    relax(stream, rows, tile, pivots, scratch);
  }
}

void relax(Stream& stream, const Block& rows, Range skipped, const Panel& panel, Bytes scratch) {
  if constexpr (built_with_cuda) {
    if (stream.on_gpu()) return gpu::relax(stream, rows, skipped, panel, scratch);
  }
  DistanceTypes::visit(rows.type(),
                       [&]<class T>(T) { relax_of<T>(stream.threads(), rows, skipped, panel, scratch); });
}

}  // namespace rankwise::apsp
