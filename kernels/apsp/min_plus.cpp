#include "kernels/apsp/min_plus.hpp"

#include <hwy/aligned_allocator.h>

#include <algorithm>

#include "kernels/runtime/indexing.hpp"

// Highway compiles this file once for each instruction set, and picks one when the program runs.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/apsp/min_plus.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace rankwise::apsp::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

/// Four rows by two vectors: eight sums, their operands and a temporary fit AVX2's sixteen registers.
template <class T>
HWY_INLINE void multiply_patch(T* cells, int64_t row_stride, const Word<T>* to_pivots, const T* from_pivots,
                               int64_t pivots) {
  const hn::CappedTag<T, 64 / sizeof(T)> tag;
  const hn::Repartition<Word<T>, decltype(tag)> words;
  const auto lanes = static_cast<int64_t>(Lanes(tag));
  T* const r0 = cells;
  T* const r1 = r0 + row_stride;
  T* const r2 = r1 + row_stride;
  T* const r3 = r2 + row_stride;
  // Scalable vectors have no size, and so cannot form an array.
  auto l0 = Load(tag, r0), l1 = Load(tag, r1), l2 = Load(tag, r2), l3 = Load(tag, r3);
  auto h0 = Load(tag, r0 + lanes), h1 = Load(tag, r1 + lanes), h2 = Load(tag, r2 + lanes),
       h3 = Load(tag, r3 + lanes);

  for (int64_t k = 0; k < pivots; ++k, from_pivots += 2 * lanes) {
    const auto low = Load(tag, from_pivots);
    const auto high = Load(tag, from_pivots + lanes);
    const auto relax_row = [&](int64_t row, auto& best_low, auto& best_high) HWY_ATTR {
      const auto to_pivot = BitCast(tag, Set(words, to_pivots[row * pivots + k]));
      best_low = Min(best_low, Add(to_pivot, low));
      best_high = Min(best_high, Add(to_pivot, high));
    };
    relax_row(0, l0, h0);
    relax_row(1, l1, h1);
    relax_row(2, l2, h2);
    relax_row(3, l3, h3);
  }

  Store(l0, tag, r0), Store(l1, tag, r1), Store(l2, tag, r2), Store(l3, tag, r3);
  Store(h0, tag, r0 + lanes), Store(h1, tag, r1 + lanes), Store(h2, tag, r2 + lanes),
      Store(h3, tag, r3 + lanes);
}

template <class T>
void multiply_strip_of(const Block& all_rows, Range skipped, const Block& to, const Block& from, Range kept,
                       int64_t strip, void* workspace) {
  const Matrix<T> rows = all_rows.as<T>();
  const Matrix<const Word<T>> to_pivots = to.as<const Word<T>>();
  const Matrix<const T> from_pivots = from.as<const T>();
  const int64_t pivots = from_pivots.rows();
  const auto patch_width = static_cast<int64_t>(2 * Lanes(hn::CappedTag<T, 64 / sizeof(T)>()));
  constexpr int64_t strip_width = strip_bytes / sizeof(T);

  // The strip is laid out in the order in which patches read it. In place, its rows would share cache sets.
  T* const packed = static_cast<T*>(workspace);
  for (int64_t k = 0; k < pivots; ++k) {
    for (int64_t x = 0; x < strip_width; x += patch_width) {
      std::copy_n(&from_pivots(k, strip * strip_width + x), patch_width,
                  packed + x * pivots + k * patch_width);
    }
  }

  for (int64_t index = kept.begin; index < kept.end; index += 4) {
    const Word<T>* to_pivot = &to_pivots(index, 0);
    const auto leads_nowhere = [](Word<T> word) { return word == fill_word<T>(unreachable<T>); };
    if (std::all_of(to_pivot, to_pivot + 4 * pivots, leads_nowhere)) continue;
    T* const cells = &rows(kept_row(index, skipped), strip * strip_width);
    for (int64_t x = 0; x < strip_width; x += patch_width) {
      multiply_patch<T>(cells + x, rows.columns(), to_pivot, packed + x * pivots, pivots);
    }
  }
}

void multiply_strip(const Block& rows, Range skipped, const Block& to, const Block& from, Range kept,
                    int64_t strip, void* workspace) {
  const auto body = rows.type().bytes == 2   ? multiply_strip_of<uint16_t>
                    : rows.type().bytes == 4 ? multiply_strip_of<uint32_t>
                                             : multiply_strip_of<uint64_t>;
  body(rows, skipped, to, from, kept, strip, workspace);
}

}  // namespace rankwise::apsp::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace rankwise::apsp::cpu {

HWY_EXPORT(multiply_strip);

void multiply(int threads, const Block& rows, Range skipped, const Block& to_pivots,
              const Block& from_pivots) {
  // Enough rows to repay packing a strip, and few enough to leave every thread some tasks.
  constexpr int64_t rows_per_task = 512;
  const std::vector<Range> bands = Range{0, to_pivots.rows()}.pieces(rows_per_task);
  const int64_t strips = rows.row_bytes() / strip_bytes;
  const int64_t tasks = std::ssize(bands) * strips;
  if (tasks == 0) return;
#pragma omp parallel num_threads(threads) if (tasks > 1)
  {
    const auto workspace = hwy::AllocateAligned<uint8_t>(from_pivots.rows() * strip_bytes);
#pragma omp for schedule(dynamic)
    for (int64_t task = 0; task < tasks; ++task) {
      HWY_DYNAMIC_DISPATCH(multiply_strip)
      (rows, skipped, to_pivots, from_pivots, bands[task / strips], task % strips, workspace.get());
    }
  }
}

}  // namespace rankwise::apsp::cpu
#endif
