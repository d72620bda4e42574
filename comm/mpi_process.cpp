#include "comm/mpi_process.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace rankwise {
namespace {

/// Launchers tell a rank how to find the others through one of these.
bool started_by_launcher() {
  constexpr std::array names{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_RANK", "PMI_FD"};
  return std::ranges::any_of(names, [](const char* name) { return std::getenv(name) != nullptr; });
}

}  // namespace

MPI_Comm start_mpi() {
  if (!started_by_launcher()) return MPI_COMM_NULL;
  int threading = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading), "MPI_Init_thread");
  if (threading < MPI_THREAD_FUNNELED) throw fault("this MPI library does not support MPI_THREAD_FUNNELED");
  check_mpi(MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  return MPI_COMM_WORLD;
}

void finish_mpi(World& world) {
  if (world.communicator() == MPI_COMM_NULL) return;
  world.close();
  world.watchdog().watch("the job to end", [] { check_mpi(MPI_Finalize(), "MPI_Finalize"); });
}

void abort_job(const World& world, ExitStatus status) {
  // Only the main thread may call MPI. After any other, the launcher ends the job.
  if (int is_main = 0; world.size() > 1 && MPI_Is_thread_main(&is_main) == MPI_SUCCESS && is_main != 0)
    static_cast<void>(MPI_Abort(MPI_COMM_WORLD, static_cast<int>(status)));  // returns only if it fails
  std::_Exit(static_cast<int>(status));
}

}  // namespace rankwise
