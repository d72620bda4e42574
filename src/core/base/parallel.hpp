// Tasks on the host's threads that may throw.
#pragma once

#include <exception>
#include <functional>
#include <vector>

#include "kernels/runtime/range.hpp"

namespace rankwise {

/// Calls `work` for every task below `count`, and then throws what the first to fail has thrown.
inline void run_tasks(int threads, int64_t count, const std::function<void(int64_t)>& work) {
  std::vector<std::exception_ptr> failures(count);
#pragma omp parallel for num_threads(threads) schedule(dynamic) if (count > 1)
  for (int64_t task = 0; task < count; ++task) {
    try {
      work(task);
    } catch (...) {
      failures[task] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace rankwise
