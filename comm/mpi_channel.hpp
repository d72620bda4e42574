// MPI operations on host memory, with 64-bit counts. Each returns when it has finished, and none has a
// timeout.
#pragma once

#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace rankwise {

enum class Reduction { sum, min, max };

void check_mpi(int status, const char* call);

/// Operations under way. They advance only while this thread calls MPI.
class MpiRequests {
 public:
  MPI_Request* add() { return &requests_.emplace_back(MPI_REQUEST_NULL); }
  bool are_done();
  void wait();

 private:
  std::vector<MPI_Request> requests_;
};

class MpiChannel {
 public:
  /// MPI counts are `int`, so longer transfers are cut into messages of `message_bytes`.
  MpiChannel(MPI_Comm communicator, int64_t message_bytes)
      : communicator_(communicator), message_bytes_(message_bytes) {}

  void broadcast(std::span<std::byte> data, int root) const { start_broadcast(data, root).wait(); }
  /// The only one that returns at once.
  MpiRequests start_broadcast(std::span<std::byte> data, int root) const;
  void all_reduce(std::span<int64_t> values, Reduction reduction) const;
  /// Every rank gives one small item of the same size.
  void all_gather(std::span<const std::byte> item, void* all_items) const;
  /// One entry for each rank in both lists. The size of a send equals that of its receive.
  void exchange(const std::vector<std::span<const std::byte>>& sends,
                const std::vector<std::span<std::byte>>& receives) const;

  int64_t message_bytes() const { return message_bytes_; }

 private:
  MPI_Comm communicator_;
  int64_t message_bytes_;
};

}  // namespace rankwise
