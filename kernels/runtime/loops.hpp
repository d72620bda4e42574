// Loops over the cells of a matrix, for passes that are too simple to need a body for each device.
// A source file that uses them is listed as portable in CMakeLists.txt, so that nvcc compiles it.
#pragma once

#include <atomic>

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

/// Adds one to `counter` atomically and returns what it held.
RANKWISE_PORTABLE inline int64_t take_next(int64_t& counter) {
#ifdef __CUDA_ARCH__
  return static_cast<int64_t>(atomicAdd(reinterpret_cast<unsigned long long*>(&counter), 1ULL));
#else
  return std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed);
#endif
}

}  // namespace rankwise
