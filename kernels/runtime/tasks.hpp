// A loop over tasks that each do much work of their own. Its users are portable sources, as for loops.hpp.
#pragma once

#include "kernels/runtime/loops.hpp"

namespace rankwise {

#ifdef __CUDACC__
namespace gpu {

template <class Body>
__global__ void __launch_bounds__(loop_threads) run_tasks(int64_t count, Body body) {
  if (const int64_t task = int64_t{blockIdx.x} * loop_threads + threadIdx.x; task < count) body(task);
}

}  // namespace gpu
#endif

/// Calls `body(task)` for every task below `count`, in any order. Together they visit about `cells`.
template <class Body>
void for_each_task(Stream& stream, int64_t count, int64_t cells, const Body& body) {
  if (count == 0) return;
#ifdef __CUDACC__
  if (stream.on_gpu()) {
    gpu::run_tasks<<<ceil_div(count, gpu::loop_threads), gpu::loop_threads, 0, cuda_stream(stream)>>>(count,
                                                                                                      body);
    return check_launch();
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
