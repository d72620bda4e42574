// Where a checkpoint is kept: rows of one length that any rank can write or read.
#pragma once

#include <string>
#include <vector>

#include "kernels/runtime/error.hpp"
#include "kernels/runtime/view.hpp"

namespace rankwise {

/// What is safely stored.
struct SavedState {
  int64_t rows = 0;
  int64_t row_bytes = 0;
  /// Both are 0 for rows that are finished. Otherwise the rows are a matrix part of the way through
  /// Floyd-Warshall.
  int64_t distance_bytes = 0;
  int64_t pivots = 0;
};

/// Blocks in host memory with equally many rows, which stand side by side in the store.
using Fields = std::vector<Block>;

class CheckpointStore {
 public:
  CheckpointStore() = default;
  CheckpointStore(const CheckpointStore&) = delete;
  CheckpointStore& operator=(const CheckpointStore&) = delete;
  virtual ~CheckpointStore() = default;

  /// For messages.
  virtual const std::string& name() const = 0;
  /// Without rows before the first commit.
  virtual const SavedState& state() const = 0;
  /// Lines of text that tell this run from others. Empty before the first commit.
  virtual const std::string& identity() const = 0;

  /// Collective. Reads all rows, and refuses them if they are not those that were committed.
  virtual void verify() = 0;
  /// `fields` may leave out the last ones.
  virtual void read(int64_t first_row, const Fields& fields) const = 0;

  /// Collective. The rows that are written from here on replace all others at the next commit.
  virtual void start_anew() = 0;
  /// Collective. Refuses if there is no room for so many more.
  virtual void require_space(double bytes) const = 0;
  /// Each row is written once, by one rank.
  virtual void write(int64_t first_row, const Fields& fields) = 0;
  /// Collective. Until it ends, the store holds the state before.
  virtual void commit(const SavedState& state, const std::string& identity) = 0;

  virtual Refusal damaged(const std::string& how) const = 0;
};

}  // namespace rankwise
