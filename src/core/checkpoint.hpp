// When a long run saves its state, and when it stops.
#pragma once

#include <functional>
#include <optional>

#include "comm/world.hpp"
#include "src/core/checkpoint_store.hpp"
#include "src/core/logger.hpp"

namespace rankwise {

struct CheckpointOptions {
  double every = 600;
  std::optional<double> time_limit = {};  ///< From the start of the `World`.
  /// May refuse to have the work saved.
  std::function<void()> before_commit = [] {};
  /// Asked after each step. If it is true on any rank, all save and stop.
  std::function<bool()> should_stop = [] { return false; };
};

/// All but `store` and `is_resumed` are collective. Stopping throws a refusal with `ExitStatus::stopped`.
class Checkpoint {
 public:
  /// Names and values of all that decides the answer. They are stored, so their spelling must not change.
  using Identity = std::vector<std::pair<std::string, std::string>>;
  using Save = std::function<void()>;

  Checkpoint(World& world, const Logger& logger, CheckpointStore& store, CheckpointOptions options);

  CheckpointStore& store() { return store_; }
  bool is_resumed() const { return is_resumed_; }

  /// Before any work. Refuses the checkpoint of another run, and one that is damaged.
  void claim(const Identity& identity);

  /// Makes the rows that were written count. `progress` is for messages, as in "5 of 8 queries".
  void commit(const SavedState& state, const std::string& progress);

  /// Calls `save`, which commits, if that is due, and then stops if it is time.
  void end_step(const Save& save);

  /// For writing the output after the last step. Only a run that has made a step stops there, so that
  /// running a command again and again always finishes it.
  void offer_stop(const Save& save = {});

 private:
  enum class Due { nothing, save, stop };

  Due what_is_due();
  [[noreturn]] void stop();

  World& world_;
  const Logger& logger_;
  CheckpointOptions options_;
  CheckpointStore& store_;
  bool is_resumed_;
  bool has_advanced_ = false;
  std::string identity_;
  std::string progress_;
  Stopwatch since_save_;
};

/// Work whose rows are finished in order, and are added to the checkpoint as they are.
class RowLog {
 public:
  /// Collective. Refuses if the disk has no room for the rest. `noun` says what rows stand for, in the
  /// plural.
  RowLog(Checkpoint& checkpoint, const Logger& logger, int64_t rows, int64_t row_bytes, std::string noun);

  Range rows_to_do() const { return {done_, rows_}; }
  void write(int64_t first_row, const Fields& fields) { checkpoint_.store().write(first_row, fields); }
  /// Collective. All rows before `end` have been written. After the last, any rank can read any of them.
  void end_step(int64_t end);

 private:
  std::string progress() const;

  Checkpoint& checkpoint_;
  int64_t rows_;
  int64_t row_bytes_;
  std::string noun_;
  int64_t done_;
};

}  // namespace rankwise
