#include "comm/world.hpp"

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

World::World(Watchdog::Alarm on_timeout)
    : watchdog_(std::move(on_timeout)), started_mpi_(started_by_launcher()) {
  if (!started_mpi_) return;
  int threading = 0;
  check_mpi(MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading), "MPI_Init_thread");
  if (threading < MPI_THREAD_FUNNELED) throw fault("this MPI library does not support MPI_THREAD_FUNNELED");
  check_mpi(MPI_Comm_set_errhandler(communicator(), MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
  check_mpi(MPI_Comm_rank(communicator(), &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(communicator(), &size_), "MPI_Comm_size");
  watchdog_.watch("the job to start",
                  [&] { check_mpi(MPI_Comm_dup(communicator(), &data_), "MPI_Comm_dup"); });
}

void World::finish() {
  if (started_mpi_) watchdog_.watch("the job to end", [] { check_mpi(MPI_Finalize(), "MPI_Finalize"); });
}

void World::abort(ExitStatus status) const {
  // Only the main thread may call MPI. After any other, the launcher ends the job.
  if (int is_main = 0; size_ > 1 && MPI_Is_thread_main(&is_main) == MPI_SUCCESS && is_main != 0)
    static_cast<void>(MPI_Abort(communicator(), static_cast<int>(status)));  // returns only if it fails
  std::_Exit(static_cast<int>(status));
}

void World::wait(const char* waiting_for, const std::function<void()>& call) {
  const auto phase = timings_.during(Phase::communicate);
  watchdog_.watch(waiting_for, call);
}

std::optional<AgreedRefusal> World::vote(const Refusal* own) {
  // The least ballot names the lowest refusing rank, and carries its status.
  constexpr int64_t statuses = 256;
  int64_t ballot = own != nullptr ? rank_ * statuses + static_cast<int>(own->status()) : size_ * statuses;
  if (size_ > 1) {
    wait("the other ranks", [&] { control_.all_reduce({&ballot, 1}, Reduction::min); });
    count_collective(0, 0);
  }
  if (ballot == size_ * statuses) return std::nullopt;

  std::string message = own != nullptr ? own->what() : "";
  spread(message, static_cast<int>(ballot / statuses));
  return AgreedRefusal(static_cast<ExitStatus>(ballot % statuses), message);
}

void World::agree() {
  if (const auto refusal = vote(nullptr)) throw AgreedRefusal(*refusal);
}

AgreedRefusal World::agree_to_refuse(const Refusal& own) { return vote(&own).value(); }

void World::spread(std::string& text, int from) {
  if (size_ == 1) return;
  wait("a message", [&] {
    size_t length = text.size();
    control_.broadcast(std::as_writable_bytes(std::span(&length, 1)), from);
    text.resize(length);
    control_.broadcast(std::as_writable_bytes(std::span(text)), from);
  });
  count_collective(rank_ == from ? std::ssize(text) : 0, rank_ == from ? 0 : std::ssize(text));
}

std::string World::broadcast(std::string text, int from) {
  agree();
  spread(text, from);
  return text;
}

std::string World::send_to_root(std::string text, int from) {
  const size_t length = all_gather(text.size())[from];
  if (from != 0) {
    std::vector<std::span<const std::byte>> sends(size_);
    std::vector<std::span<std::byte>> receives(size_);
    if (rank_ == from) sends[0] = std::as_bytes(std::span(text));
    if (is_root()) {
      text.resize(length);
      receives[from] = std::as_writable_bytes(std::span(text));
    }
    wait("a message", [&] { control_.exchange(sends, receives); });
    count_collective(std::ssize(sends[0]), std::ssize(receives[from]));
  }
  if (!is_root()) text.clear();
  return text;
}

void World::gather_items(std::span<const std::byte> item, void* all_items) {
  if (size_ == 1) return;
  agree();
  wait("the other ranks' values", [&] { control_.all_gather(item, all_items); });
  count_collective(std::ssize(item), std::ssize(item) * (size_ - 1));
}

void World::all_gather_in_place(std::vector<std::span<std::byte>> places) {
  if (size_ == 1) return;
  agree();
  std::vector<std::span<const std::byte>> sends(size_, places[rank_]);
  const int64_t sent = std::ssize(places[rank_]) * (size_ - 1);
  sends[rank_] = places[rank_] = {};
  count_collective(sent, total_size(places));
  wait("the other ranks' lists", [&] { control_.exchange(sends, places); });
}

Traffic World::heaviest(Traffic own) {
  for (const Traffic& other : all_gather(own)) {
    own = {std::max(own.collectives, other.collectives), std::max(own.bytes_sent, other.bytes_sent),
           std::max(own.bytes_received, other.bytes_received)};
  }
  return own;
}

}  // namespace rankwise
