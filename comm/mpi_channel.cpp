#include "comm/mpi_channel.hpp"

#include <algorithm>
#include <array>

#include "comm/versions.hpp"
#include "comm/watchdog.hpp"
#include "kernels/runtime/error.hpp"
#include "kernels/runtime/range.hpp"

namespace rankwise {
namespace {

/// Calls `start(address, count)` for each message of `data`.
template <class T, class Start>
void for_each_message(std::span<T> data, int64_t message_bytes, Start start) {
  for (const Range piece : Range{0, std::ssize(data)}.pieces(message_bytes / int64_t{sizeof(T)})) {
    start(data.data() + piece.begin, static_cast<int>(piece.size()));
  }
}

}  // namespace

std::string mpi_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  check_mpi(MPI_Get_library_version(text.data(), &length), "MPI_Get_library_version");
  const std::string whole = text.data();
  std::string first = whole.substr(0, whole.find_first_of(",\n"));
  std::ranges::replace(first, '\t', ' ');
  const auto are_spaces = [](char a, char b) { return a == ' ' && b == ' '; };
  first.erase(std::unique(first.begin(), first.end(), are_spaces), first.end());
  return first;
}

void check_mpi(int status, const char* call) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> cause{};
  int length = 0;
  const bool explained = MPI_Error_string(status, cause.data(), &length) == MPI_SUCCESS;
  throw fault("{} failed: {}", call, explained ? cause.data() : "unknown cause");
}

bool MpiRequests::are_done() {
  int done = 0;
  check_mpi(MPI_Testall(static_cast<int>(requests_.size()), requests_.data(), &done, MPI_STATUSES_IGNORE),
            "MPI_Testall");
  return done != 0;
}

void MpiRequests::wait() {
  poll_until([&] { return are_done(); });
}

MpiRequests MpiChannel::start_broadcast(std::span<std::byte> data, int root) const {
  MpiRequests requests;
  for_each_message(data, message_bytes_, [&](std::byte* address, int count) {
    check_mpi(MPI_Ibcast(address, count, MPI_BYTE, root, communicator_, requests.add()), "MPI_Ibcast");
  });
  return requests;
}

void MpiChannel::all_reduce(std::span<int64_t> values, Reduction reduction) const {
  MPI_Op operation = reduction == Reduction::sum ? MPI_SUM : reduction == Reduction::min ? MPI_MIN : MPI_MAX;
  MpiRequests requests;
  for_each_message(values, message_bytes_, [&](int64_t* address, int count) {
    check_mpi(
        MPI_Iallreduce(MPI_IN_PLACE, address, count, MPI_INT64_T, operation, communicator_, requests.add()),
        "MPI_Iallreduce");
  });
  requests.wait();
}

void MpiChannel::all_gather(std::span<const std::byte> item, void* all_items) const {
  const auto count = static_cast<int>(item.size());
  MpiRequests requests;
  check_mpi(
      MPI_Iallgather(item.data(), count, MPI_BYTE, all_items, count, MPI_BYTE, communicator_, requests.add()),
      "MPI_Iallgather");
  requests.wait();
}

void MpiChannel::exchange(const std::vector<std::span<const std::byte>>& sends,
                          const std::vector<std::span<std::byte>>& receives) const {
  MpiRequests requests;
  for (int peer = 0; peer < std::ssize(sends); ++peer) {
    for_each_message(receives[peer], message_bytes_, [&](std::byte* address, int count) {
      check_mpi(MPI_Irecv(address, count, MPI_BYTE, peer, 0, communicator_, requests.add()), "MPI_Irecv");
    });
    for_each_message(sends[peer], message_bytes_, [&](const std::byte* address, int count) {
      check_mpi(MPI_Isend(address, count, MPI_BYTE, peer, 0, communicator_, requests.add()), "MPI_Isend");
    });
  }
  requests.wait();
}

}  // namespace rankwise
