// Loops over the cells of a matrix, for passes that are too simple to need a body for each device.
// A source file that uses them is listed as portable in CMakeLists.txt, so that nvcc compiles it.
#pragma once

#include "kernels/runtime/indexing.hpp"
#include "kernels/runtime/stream.hpp"

#ifdef __CUDACC__
#include "kernels/runtime/loops.cuh"
#endif

namespace rankwise {

/// Fewer cells than this are not worth waking threads for.
inline constexpr int64_t cells_for_threads = 1 << 14;

/// Calls `body(row, column)` for every cell, in any order.
template <class Body>
void for_each_cell(Stream& stream, int64_t rows, int64_t columns, const Body& body) {
  if (rows == 0 || columns == 0) return;
#ifdef __CUDACC__
  if (stream.on_gpu()) return gpu::for_each_cell(stream, rows, columns, body);
#endif
#pragma omp parallel for num_threads(stream.threads()) if (rows * columns >= cells_for_threads)
  for (int64_t row = 0; row < rows; ++row) {
    const Body local = body;  // Stores to cells cannot alias a copy, so it stays in registers.
    for (int64_t column = 0; column < columns; ++column) local(row, column);
  }
}

namespace detail {

template <class Body>
struct AlongOneRow {
  Body body;
  RANKWISE_PORTABLE void operator()(int64_t /*row*/, int64_t index) const { body(index); }
};

}  // namespace detail

/// Calls `body(index)` for every index below `count`, in any order.
template <class Body>
void for_each_index(Stream& stream, int64_t count, const Body& body) {
  if (stream.on_gpu()) return for_each_cell(stream, 1, count, detail::AlongOneRow<Body>{body});
#pragma omp parallel num_threads(stream.threads()) if (count >= cells_for_threads)
  {
    const Body local = body;
#pragma omp for
    for (int64_t index = 0; index < count; ++index) local(index);
  }
}

/// Folds each row into a `State` that starts as `State{}`: `body(state, row, column)` takes in a cell, and
/// `state.merge(other)` another part of the row. The order of both is free and must not matter.
template <class State, class Body>
void reduce_rows(Stream& stream, Span<State> results, int64_t columns, const Body& body) {
  const int64_t rows = results.size();
  if (rows == 0) return;
#ifdef __CUDACC__
  if (stream.on_gpu()) return gpu::reduce_rows(stream, results, columns, body);
#endif
#pragma omp parallel for num_threads(stream.threads()) if (rows * columns >= cells_for_threads)
  for (int64_t row = 0; row < rows; ++row) {
    const Body local = body;
    State state{};
    for (int64_t column = 0; column < columns; ++column) local(state, row, column);
    results[row] = state;
  }
}

}  // namespace rankwise
