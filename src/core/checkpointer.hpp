// Saves the steps of a long job in the caller's checkpoint, and stops when that says so.
#pragma once

#include "kernels/runtime/view.hpp"
#include "rankwise/checkpoint.hpp"
#include "src/core/base/session.hpp"

namespace rankwise {

/// Blocks in host memory with equally many rows, which stand side by side in a checkpoint.
using Fields = std::vector<Block>;

/// Stopping throws a refusal with `ExitStatus::stopped`.
class Checkpointer {
 public:
  using Save = std::function<void()>;

  /// Collective. Null without a checkpoint.
  static std::unique_ptr<Checkpointer> of(Session& session, Checkpoint* checkpoint);
  Checkpointer(Session& session, Checkpoint& checkpoint);

  const std::string& name() const { return name_; }
  const Checkpoint::State& state() const { return state_; }
  bool is_resumed() const { return is_resumed_; }
  bool has_advanced() const { return has_advanced_; }
  Refusal damaged(const std::string& how) const;

  /// `fields` may leave out the last ones.
  void read(int64_t first_row, const Fields& fields) const;
  void write(int64_t first_row, const Fields& fields);

  // The rest are collective.

  void reserve(double bytes);
  void start_anew();
  void refresh();
  /// `progress` is for messages, as in "5 of 8 queries".
  void commit(const Checkpoint::State& state, const std::string& progress);
  /// Calls `save`, which commits, if that is due, and then stops if it is time.
  void end_step(const Save& save);
  /// For writing the output after the last step. Only a run that has made a step stops there, so that
  /// running it again and again always finishes it.
  void offer_stop(const Save& save = {});

 private:
  Checkpoint::Due what_is_due(bool is_finished);
  [[noreturn]] void stop();

  Session& session_;
  Checkpoint& checkpoint_;
  std::string name_ = "the checkpoint";
  Checkpoint::State state_;
  bool is_resumed_ = false;
  bool has_advanced_ = false;
  std::string progress_;
};

/// Work whose rows are finished in order, and are added to the checkpoint as they are.
class RowLog {
 public:
  /// Collective. Refuses if there is no room for the rest. `noun` says what rows stand for, in the plural.
  /// Those before `first` are an earlier log's.
  RowLog(Checkpointer& checkpoint, const Logger& logger, int64_t rows, int64_t row_bytes, std::string noun,
         int64_t first = 0);

  Range rows_to_do() const { return {done_, rows_}; }
  void write(int64_t first_row, const Fields& fields) { checkpoint_.write(first_row, fields); }
  /// Collective. All rows before `end` have been written. After the last, any rank can read any of them.
  void end_step(int64_t end);

 private:
  std::string progress() const;

  Checkpointer& checkpoint_;
  int64_t rows_;
  int64_t row_bytes_;
  std::string noun_;
  int64_t first_;
  int64_t done_;
};

}  // namespace rankwise
