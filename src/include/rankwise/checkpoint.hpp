// Where a long search for neighbours or paths, or a growing forest, keeps its work, and when it saves or
// stops.
//
//   auto paths = rankwise::shortest_paths(context, edges, {.checkpoint = &mine});
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace rankwise {

/// Bytes that all ranks can write and read, as a shared file has them. The same call with the same input goes
/// on from what was committed, on any ranks and device. Only sizes are checked, so keep the checkpoints of
/// other calls apart. If a function throws, this rank gets that exception, and the others an `InputError`.
class Checkpoint {
 public:
  /// To be stored as it is. It has no rows before the first commit.
  struct State {
    int64_t rows = 0;
    int64_t row_bytes = 0;
    /// Both are 0 for rows that are finished. Otherwise they are a matrix part of the way through
    /// Floyd-Warshall.
    int64_t distance_bytes = 0;
    int64_t pivots = 0;
  };

  enum class Due { nothing, save, stop };

  Checkpoint() = default;
  Checkpoint(const Checkpoint&) = delete;
  Checkpoint& operator=(const Checkpoint&) = delete;
  virtual ~Checkpoint() = default;

  /// For messages.
  virtual std::string name() const { return "the checkpoint"; }
  virtual State state() const = 0;
  virtual void read(int64_t offset, std::span<std::byte> bytes) = 0;
  /// Whole rows. Each is written by one rank, and once until the next commit.
  virtual void write(int64_t offset, std::span<const std::byte> rows, int64_t row_bytes) = 0;

  // These run on all ranks.

  /// Is asked after each step, and after one also while the finished result is handed over. Of the ranks'
  /// answers, the last in the list counts. To stop is to save, and then to throw `Cancelled`.
  virtual Due what_is_due(bool is_finished) = 0;
  /// So many more bytes will be written.
  virtual void reserve(double /*bytes*/) {}
  /// What is written from here on replaces all earlier rows at the next commit.
  virtual void start_anew() = 0;
  /// Makes all that was written count. Until it returns, the state before must stay whole.
  virtual void commit(const State& state) = 0;
  /// Ranks are about to read rows that others have written in this call.
  virtual void refresh() {}
};

}  // namespace rankwise
