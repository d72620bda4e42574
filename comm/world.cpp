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

std::vector<World::Ballot> World::vote(const Ballot& own) {
  std::vector ballots(size_, own);
  if (size_ == 1) return ballots;
  wait("the other ranks", [&] { control().all_gather(std::as_bytes(std::span(&own, 1)), ballots.data()); });
  count_collective(0, 0);
  return ballots;
}

std::optional<AgreedRefusal> World::refusal_among(const std::vector<Ballot>& ballots, const Refusal* own) {
  const auto first = std::ranges::find_if(ballots, [](const Ballot& each) { return each.status >= 0; });
  if (first == ballots.end()) return std::nullopt;

  const auto of_refuser = [&](std::string text) {
    spread(text, static_cast<int>(first - ballots.begin()));
    return text;
  };
  AgreedRefusal agreed(static_cast<ExitStatus>(first->status), of_refuser(own != nullptr ? own->what() : ""));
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

std::vector<World::Ballot> World::agree_with(std::span<const std::byte> list) {
  refuse_if_cancelled();
  Ballot own{.length = std::ssize(list)};
  if (list.size() <= own.bytes.size()) std::ranges::copy(list, own.bytes.begin());
  std::vector<Ballot> ballots = vote(own);
  if (const auto refusal = refusal_among(ballots, nullptr)) throw AgreedRefusal(*refusal);
  return ballots;
}

void World::agree() { agree_with({}); }

AgreedRefusal World::agree_to_refuse(const Refusal& own) {
  return refusal_among(vote({static_cast<int64_t>(own.status())}), &own).value();
}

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
    exchange(std::move(sends), std::move(receives));
  }
  if (!is_root()) text.clear();
  return text;
}

void World::gather_items(std::span<const std::byte> item, void* all_items) {
  gather_lists(item, [&](int rank, int64_t bytes) {
    return std::span(static_cast<std::byte*>(all_items) + rank * bytes, bytes);
  });
}

void World::gather_lists(std::span<const std::byte> list, const Room& room) {
  if (size_ == 1) return void(std::ranges::copy(list, room(0, std::ssize(list)).begin()));
  const std::vector<Ballot> ballots = agree_with(list);
  std::vector<std::span<std::byte>> places(size_);
  for (int rank = 0; rank < size_; ++rank) places[rank] = room(rank, ballots[rank].length);
  if (std::ranges::max(ballots, {}, &Ballot::length).length > std::ssize(ballots.front().bytes)) {
    std::ranges::copy(list, places[rank_].begin());
    return exchange(std::vector(size_, list), std::move(places));
  }
  for (int rank = 0; rank < size_; ++rank)
    std::copy_n(ballots[rank].bytes.begin(), ballots[rank].length, places[rank].begin());
}

void World::exchange_lists(std::vector<std::span<const std::byte>> sends, const Room& room) {
  agree();
  std::vector<int64_t> own(size_);
  std::ranges::transform(sends, own.begin(), [](auto list) { return std::ssize(list); });
  std::vector<int64_t> lengths = own;
  std::vector<std::span<const std::byte>> told(size_);
  std::vector<std::span<std::byte>> places(size_);
  for (int rank = 0; rank < size_; ++rank) {
    told[rank] = std::as_bytes(std::span(&own[rank], 1));
    places[rank] = std::as_writable_bytes(std::span(&lengths[rank], 1));
  }
  exchange(std::move(told), places);
  for (int rank = 0; rank < size_; ++rank) places[rank] = room(rank, lengths[rank]);
  std::ranges::copy(sends[rank_], places[rank_].begin());
  exchange(std::move(sends), std::move(places));
}

void World::exchange(std::vector<std::span<const std::byte>> sends,
                     std::vector<std::span<std::byte>> receives) {
  if (size_ == 1) return;
  sends[rank_] = receives[rank_] = {};
  count_collective(total_size(sends), total_size(receives));
  wait("the other ranks' lists", [&] { control().exchange(sends, receives); });
}

void World::all_gather_in_place(std::vector<std::span<std::byte>> places) {
  if (size_ == 1) return;
  agree();
  std::vector<std::span<const std::byte>> sends(size_, places[rank_]);
  exchange(std::move(sends), std::move(places));
}

Traffic World::heaviest(Traffic own) {
  for (const Traffic& other : all_gather(own)) {
    own = {std::max(own.collectives, other.collectives), std::max(own.bytes_sent, other.bytes_sent),
           std::max(own.bytes_received, other.bytes_received)};
  }
  return own;
}

}  // namespace rankwise
