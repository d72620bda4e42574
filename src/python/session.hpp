// A context that Python keeps between calls.
#pragma once

#include <chrono>

#include "rankwise/context.hpp"
#include "rankwise/error.hpp"
#include "src/python/binding.hpp"

namespace rankwise::python {

/// From a handle as Fortran has them, which is how mpi4py hands one over.
MPI_Comm communicator_of(std::optional<int> handle);

/// For all its streams. A failure is left for the next call to find.
void wait_for_gpu(int gpu) noexcept;

/// While it lives, this is the thread's GPU. A negative one leaves it as it is.
class CurrentGpu {
 public:
  explicit CurrentGpu(int gpu);
  CurrentGpu(const CurrentGpu&) = delete;
  CurrentGpu& operator=(const CurrentGpu&) = delete;
  ~CurrentGpu();

 private:
  int before_ = -1;
};

class PythonSession {
 public:
  /// Collective. `gpu` is counted modulo their number.
  PythonSession(std::optional<int> communicator, DeviceChoice device, CommChoice comm, int gpu,
                std::optional<int64_t> memory, std::optional<int> threads, const std::string& scratch,
                nb::object on_notice);

  /// Returns `job(context)`, which runs without the GIL.
  template <class Job>
  auto call(Job job) {
    const nb::gil_scoped_release released;
    const CurrentGpu current(gpu_);
    try {
      return job(*context_);
    } catch (const SystemError&) {
      is_broken_ = true;
      throw;
    }
  }

  bool is_broken() const { return is_broken_; }
  int gpu() const { return gpu_; }

  /// None, or called with a task, how much is done, and the total.
  nb::object on_progress = nb::none();

 private:
  void check_signals();

  nb::object on_notice_;
  int gpu_;
  bool is_broken_ = false;
  std::chrono::steady_clock::time_point next_check_;
  std::optional<Context> context_;
};

}  // namespace rankwise::python
