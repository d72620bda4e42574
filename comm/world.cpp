#include "comm/world.hpp"

#include <algorithm>

#include "comm/turns.hpp"

namespace rankwise {

World::World(MPI_Comm communicator, Watchdog::Alarm on_timeout) : watchdog_(std::move(on_timeout)) {
  if (communicator == MPI_COMM_NULL) return;
  watchdog_.watch("the job to start", [&] {
    check_mpi(MPI_Comm_dup(communicator, &communicator_), "MPI_Comm_dup");
    check_mpi(MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
    check_mpi(MPI_Comm_dup(communicator_, &data_), "MPI_Comm_dup");
  });
  check_mpi(MPI_Comm_rank(communicator_, &rank_), "MPI_Comm_rank");
  check_mpi(MPI_Comm_size(communicator_, &size_), "MPI_Comm_size");
}

void World::close() {
  if (communicator_ == MPI_COMM_NULL) return;
  watchdog_.watch("the job to end", [&] {
    check_mpi(MPI_Comm_free(&data_), "MPI_Comm_free");
    check_mpi(MPI_Comm_free(&communicator_), "MPI_Comm_free");
  });
}

void World::wait(const char* waiting_for, const std::function<void()>& call) {
  const auto phase = timings_.during(Phase::communicate);
  const auto watched = [&] { watchdog_.watch(waiting_for, call); };
  return takes_turns() ? turns_->between(watched) : watched();
}

std::optional<AgreedRefusal> World::vote(const Refusal* own) {
  // The least ballot names the lowest refusing rank, and carries its status.
  constexpr int64_t statuses = 256;
  int64_t ballot = own != nullptr ? rank_ * statuses + static_cast<int>(own->status()) : size_ * statuses;
  if (size_ > 1) {
    wait("the other ranks", [&] { control().all_reduce({&ballot, 1}, Reduction::min); });
    count_collective(0, 0);
  }
  if (ballot == size_ * statuses) return std::nullopt;

  const auto of_refuser = [&](std::string text) {
    spread(text, static_cast<int>(ballot / statuses));
    return text;
  };
  AgreedRefusal agreed(static_cast<ExitStatus>(ballot % statuses),
                       of_refuser(own != nullptr ? own->what() : ""));
  if (own != nullptr) agreed.remedies = own->remedies;
  agreed.remedies.resize(std::stoul(of_refuser(std::to_string(agreed.remedies.size()))));
  for (auto& [option, advice, value] : agreed.remedies) {
    for (std::string* const text : {&option, &advice, &value}) *text = of_refuser(*text);
  }
  return agreed;
}

void World::refuse_if_cancelled() const {
  if (should_cancel && should_cancel()) throw Refusal(ExitStatus::stopped, "the call was cancelled");
}

void World::agree() {
  refuse_if_cancelled();
  if (const auto refusal = vote(nullptr)) throw AgreedRefusal(*refusal);
}

AgreedRefusal World::agree_to_refuse(const Refusal& own) { return vote(&own).value(); }

void World::spread(std::string& text, int from) {
  if (size_ == 1) return;
  wait("a message", [&] {
    size_t length = text.size();
    control().broadcast(std::as_writable_bytes(std::span(&length, 1)), from);
    text.resize(length);
    control().broadcast(std::as_writable_bytes(std::span(text)), from);
  });
  count_collective(rank_ == from ? std::ssize(text) : 0, rank_ == from ? 0 : std::ssize(text));
}

std::vector<std::string> World::all_gather_text(const std::string& text) {
  std::vector<std::string> texts;
  for (const auto& letters : all_gather_lists(std::vector<char>(text.begin(), text.end()))) {
    texts.emplace_back(letters.begin(), letters.end());
  }
  return texts;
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
    wait("a message", [&] { control().exchange(sends, receives); });
    count_collective(std::ssize(sends[0]), std::ssize(receives[from]));
  }
  if (!is_root()) text.clear();
  return text;
}

void World::gather_items(std::span<const std::byte> item, void* all_items) {
  if (size_ == 1) return;
  agree();
  wait("the other ranks' values", [&] { control().all_gather(item, all_items); });
  count_collective(std::ssize(item), std::ssize(item) * (size_ - 1));
}

void World::all_gather_in_place(std::vector<std::span<std::byte>> places) {
  if (size_ == 1) return;
  agree();
  std::vector<std::span<const std::byte>> sends(size_, places[rank_]);
  const int64_t sent = std::ssize(places[rank_]) * (size_ - 1);
  sends[rank_] = places[rank_] = {};
  count_collective(sent, total_size(places));
  wait("the other ranks' lists", [&] { control().exchange(sends, places); });
}

Traffic World::heaviest(Traffic own) {
  for (const Traffic& other : all_gather(own)) {
    own = {std::max(own.collectives, other.collectives), std::max(own.bytes_sent, other.bytes_sent),
           std::max(own.bytes_received, other.bytes_received)};
  }
  return own;
}

}  // namespace rankwise
