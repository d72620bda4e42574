// A loop over tasks that each do much work of their own. Its users are portable sources, as for loops.hpp.
#pragma once

#include "kernels/runtime/loops.hpp"

namespace rankwise {

#ifdef __CUDACC__
namespace gpu {

template <class Body>
__global__ void __launch_bounds__(loop_threads) run_tasks(int64_t count, Body body) {
  await_earlier_kernels();
  if (const int64_t task = int64_t{blockIdx.x} * loop_threads + threadIdx.x; task < count) body(task);
}

}  // namespace gpu
#endif

template <class T>
struct StridedArray {
  T* first;
  [[maybe_unused]] int stride;  ///< Always 1 on a CPU.

  RANKWISE_PORTABLE T& operator[](int64_t index) const {
#ifdef __CUDA_ARCH__
    index *= stride;
#endif
    return first[index];
  }
};

/// Room for values of one task that are indexed at run time. A task has one of a type at a time. On a GPU it
/// lies in shared memory if it fits, since stores to a local array would all go through to L2.
template <class T, int size>
class TaskArray {
 public:
  RANKWISE_PORTABLE StridedArray<T> view() {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(T) * size * gpu::loop_threads <= 32 << 10) {
      __shared__ T of_block[size][gpu::loop_threads];
      return {&of_block[0][threadIdx.x], gpu::loop_threads};
    }
#endif
    return {values_, 1};
  }

  /// `spare` has room for `count` values for each task, if these are too few.
  RANKWISE_PORTABLE StridedArray<T> view_or(T* spare, int64_t task, int64_t count) {
    return count <= size ? view() : StridedArray<T>{spare + task * count, 1};
  }

 private:
  T values_[size];
};

/// Calls `body(task)` for every task below `count`, in any order. Together they visit about `cells`.
template <class Body>
void for_each_task(Stream& stream, int64_t count, int64_t cells, const Body& body) {
  if (count == 0) return;
#ifdef __CUDACC__
  if (stream.on_gpu()) {
    return launch(stream, gpu::run_tasks<Body>, {ceil_div(count, gpu::loop_threads), gpu::loop_threads},
                  count, body);
  }
#endif
  const int64_t at_once = ceil_div(count, int64_t{64} * stream.threads());
#pragma omp parallel num_threads(stream.threads()) if (count > 1 && cells >= cells_for_threads)
  {
    const Body local = body;
#pragma omp for schedule(dynamic, at_once)
    for (int64_t task = 0; task < count; ++task) local(task);
  }
}

}  // namespace rankwise
