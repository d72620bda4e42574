#include "src/python/session.hpp"

#include <omp.h>
#ifdef WITH_CUDA
#include <cuda_runtime_api.h>
#endif

namespace rankwise::python {
namespace {

/// Negative without any GPU.
int gpu_among_those_seen([[maybe_unused]] int gpu) {
#ifdef WITH_CUDA
  if (int count = 0; gpu >= 0 && cudaGetDeviceCount(&count) == cudaSuccess && count > 0) return gpu % count;
#endif
  return -1;
}

}  // namespace

MPI_Comm communicator_of(std::optional<int> handle) {
  if (!handle) return MPI_COMM_NULL;
  if (int has_started = 0; MPI_Initialized(&has_started) != MPI_SUCCESS || has_started == 0) {
    throw InputError(
        "`comm` belongs to another MPI library than the one that rankwise was built with; "
        "build mpi4py with that one, by pip install --force-reinstall --no-binary mpi4py mpi4py");
  }
  return MPI_Comm_f2c(*handle);
}

void wait_for_gpu([[maybe_unused]] int gpu) noexcept {
#ifdef WITH_CUDA
  if (int before = 0; cudaGetDevice(&before) == cudaSuccess && cudaSetDevice(gpu) == cudaSuccess) {
    static_cast<void>(cudaDeviceSynchronize());
    static_cast<void>(cudaSetDevice(before));
  }
#endif
}

CurrentGpu::CurrentGpu([[maybe_unused]] int gpu) {
#ifdef WITH_CUDA
  if (gpu < 0) return;
  if (cudaGetDevice(&before_) != cudaSuccess || cudaSetDevice(gpu) != cudaSuccess)
    throw SystemError("GPU " + std::to_string(gpu) +
                      " cannot be used: " + cudaGetErrorString(cudaGetLastError()));
  if (before_ == gpu) before_ = -1;
#endif
}

CurrentGpu::~CurrentGpu() {
#ifdef WITH_CUDA
  // If this fails, so does the caller's next use of that GPU.
  if (before_ >= 0) static_cast<void>(cudaSetDevice(before_));
#endif
}

PythonSession::PythonSession(std::optional<int> communicator, DeviceChoice device, CommChoice comm, int gpu,
                             std::optional<int64_t> memory, std::optional<int> threads,
                             const std::string& scratch, nb::object on_notice)
    : on_notice_(std::move(on_notice)), gpu_(device == DeviceChoice::cpu ? -1 : gpu_among_those_seen(gpu)) {
  ContextOptions options{
      .device = device, .comm = comm, .memory = memory, .threads = threads, .scratch = scratch};
  options.on_notice = [this](std::string_view text) {
    const nb::gil_scoped_acquire held;
    on_notice_(std::string(text));
  };
  options.on_progress = [this](std::string_view task, int64_t done, int64_t total) {
    if (on_progress.is_none()) return;
    const nb::gil_scoped_acquire held;
    on_progress(std::string(task), done, total);
  };
  options.should_cancel = [this] {
    check_signals();
    return false;
  };
  const nb::gil_scoped_release released;
  const CurrentGpu current(gpu_);
  context_.emplace(communicator_of(communicator), std::move(options));
}

void PythonSession::check_signals() {
  // A busy thread can keep the GIL for milliseconds.
  constexpr std::chrono::milliseconds interval(100);
  const auto now = std::chrono::steady_clock::now();
  if (now < next_check_) return;
  next_check_ = now + interval;
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

void bind_session(nb::module_& module) {
  nb::enum_<DeviceChoice>(module, "Device")
      .value("auto", DeviceChoice::automatic)
      .value("gpu", DeviceChoice::gpu)
      .value("cpu", DeviceChoice::cpu);
  nb::enum_<CommChoice>(module, "Transport")
      .value("auto", CommChoice::automatic)
      .value("nccl", CommChoice::nccl)
      .value("mpi", CommChoice::mpi);
  nb::class_<PythonSession>(module, "Session")
      .def(nb::init<std::optional<int>, DeviceChoice, CommChoice, int, std::optional<int64_t>,
                    std::optional<int>, const std::string&, nb::object>(),
           nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
           nb::arg())
      .def_prop_ro("is_broken", &PythonSession::is_broken)
      .def_prop_ro("gpu", &PythonSession::gpu)
      .def_rw("on_progress", &PythonSession::on_progress, nb::arg().none());
  // A forked child would wait for ever for the threads that OpenMP believes it has.
  module.def("end_threads", [] { return omp_pause_resource_all(omp_pause_soft) == 0; });
}

}  // namespace rankwise::python
