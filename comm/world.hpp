// The ranks of a job, and the small collectives on host memory by which they agree.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "comm/mpi_channel.hpp"
#include "comm/watchdog.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/runtime/timings.hpp"

namespace rankwise {

/// A refusal that every rank knows of and is throwing too.
class AgreedRefusal : public Refusal {
 public:
  using Refusal::Refusal;
};

/// What a rank has exchanged with others. A broadcast is sent once, and a vote is a collective of its own.
struct Traffic {
  int64_t collectives = 0;
  int64_t bytes_sent = 0;
  int64_t bytes_received = 0;

  Traffic since(const Traffic& earlier) const {
    return {collectives - earlier.collectives, bytes_sent - earlier.bytes_sent,
            bytes_received - earlier.bytes_received};
  }
};

template <class Spans>
int64_t total_size(const Spans& spans) {
  int64_t total = 0;
  for (const auto& span : spans) total += static_cast<int64_t>(span.size());
  return total;
}

/// Every collective here starts with the vote of `agree`, so a rank that has refused never leaves the others
/// waiting. A few bytes travel with the vote itself.
class World {
 public:
  /// Collective. Works on private duplicates of `communicator`, so its owner may go on using it. With
  /// `MPI_COMM_NULL` this is a lone rank, which never calls MPI.
  World(MPI_Comm communicator, Watchdog::Alarm on_timeout);
  World(const World&) = delete;
  World& operator=(const World&) = delete;

  /// Collective, and so no destructor's work: a rank that fails must not wait for the others.
  void close();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool is_root() const { return rank_ == 0; }

  /// Ends a phase. If any rank is in `agree_to_refuse`, throws the lowest such rank's refusal. Rows are
  /// shared out in order, so that is the one about the earliest row.
  void agree();
  AgreedRefusal agree_to_refuse(const Refusal& own);

  /// If it is true on any rank, all refuse with `ExitStatus::stopped`. All ranks have one, or none has.
  std::function<bool()> should_cancel;
  /// Asks that. `agree` does so too.
  void refuse_if_cancelled() const;

  /// The value of each rank.
  template <class T>
  std::vector<T> all_gather(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<T> values(size_, value);
    gather_items(std::as_bytes(std::span(&value, 1)), values.data());
    return values;
  }

  /// The list of each rank, whatever their lengths.
  template <class T>
  std::vector<std::vector<T>> all_gather_lists(const std::vector<T>& list) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<std::vector<T>> lists(size_);
    gather_lists(std::as_bytes(std::span(list)), room_in(lists));
    return lists;
  }

  /// `sends` has a list for each rank. Returns the list that each rank has for this one.
  template <class T>
  std::vector<std::vector<T>> all_to_all(const std::vector<std::vector<T>>& sends) {
    static_assert(std::is_trivially_copyable_v<T>);
    std::vector<std::span<const std::byte>> bytes;
    bytes.reserve(sends.size());
    for (const std::vector<T>& list : sends) bytes.push_back(std::as_bytes(std::span(list)));
    std::vector<std::vector<T>> lists(size_);
    exchange_lists(std::move(bytes), room_in(lists));
    return lists;
  }

  /// The lists of all ranks, one after another.
  template <class T>
  std::vector<T> all_gather_joined(const std::vector<T>& list) {
    std::vector<T> joined;
    for (const auto& part : all_gather_lists(list)) joined.insert(joined.end(), part.begin(), part.end());
    return joined;
  }

  /// The text of each rank.
  std::vector<std::string> all_gather_text(const std::string& text);

  /// Fills each other rank's place from that rank's own.
  void all_gather_in_place(std::vector<std::span<std::byte>> places);

  /// The text of rank `from`, on every rank.
  std::string broadcast(std::string text, int from = 0);
  /// The text of rank `from` on the root, and nothing on other ranks.
  std::string send_to_root(std::string text, int from);

  /// Runs a call that blocks on other ranks, under the timeout, and counts its time as communication.
  void wait(const char* waiting_for, const std::function<void()>& call);

  bool takes_turns() const { return turns_ != nullptr; }
  Watchdog& watchdog() { return watchdog_; }
  Timings& timings() { return timings_; }

  /// Only with more than one rank.
  MPI_Comm communicator() const { return communicator_; }
  /// For transports. It is apart from the channel of agreements, so neither can take the other's messages.
  MpiChannel data_channel(int64_t message_bytes = default_message_bytes) const {
    return {data_, message_bytes};
  }

  Traffic traffic() const { return traffic_; }
  void count_collective(int64_t sent, int64_t received) {
    traffic_ = {traffic_.collectives + 1, traffic_.bytes_sent + sent, traffic_.bytes_received + received};
  }
  /// Collective. Each figure is the largest over the ranks.
  Traffic heaviest(Traffic own);

 private:
  friend class Turns;

  static constexpr int64_t default_message_bytes = int64_t{1} << 30;

  struct Ballot {
    int64_t status = -1;  ///< Of a refusal.
    int64_t length = 0;   ///< Of a list, which is in `bytes` if it fits.
    std::array<std::byte, 48> bytes = {};
  };

  /// Gives the place for so many bytes of a rank.
  using Room = std::function<std::span<std::byte>(int rank, int64_t bytes)>;

  template <class T>
  static Room room_in(std::vector<std::vector<T>>& lists) {
    return [&lists](int rank, int64_t bytes) {
      lists[rank].resize(bytes / sizeof(T));
      return std::as_writable_bytes(std::span(lists[rank]));
    };
  }

  MpiChannel control() const { return {communicator_, default_message_bytes}; }
  std::vector<Ballot> vote(const Ballot& own);
  /// That of the lowest rank that has one.
  std::optional<AgreedRefusal> refusal_among(const std::vector<Ballot>& ballots, const Refusal* own);
  std::vector<Ballot> agree_with(std::span<const std::byte> list);
  void spread(std::string& text, int from);
  void gather_items(std::span<const std::byte> item, void* all_items);
  void gather_lists(std::span<const std::byte> list, const Room& room);
  void exchange_lists(std::vector<std::span<const std::byte>> sends, const Room& room);
  /// Without a vote. This rank's own entries are left out.
  void exchange(std::vector<std::span<const std::byte>> sends, std::vector<std::span<std::byte>> receives);

  Timings timings_;
  Watchdog watchdog_;
  int rank_ = 0;
  int size_ = 1;
  MPI_Comm communicator_ = MPI_COMM_NULL;
  MPI_Comm data_ = MPI_COMM_NULL;
  Traffic traffic_;
  class Turns* turns_ = nullptr;  ///< During this rank's turn.
};

}  // namespace rankwise
