// What stands behind the command's `Context`. It owns the process, so it shares its `World` with the readers,
// opens a GPU only for work that repays it, and leaves refusals and faults to `main`.
#pragma once

#include "src/core/base/machine.hpp"
#include "src/core/base/session.hpp"

namespace rankwise::cli {

class CommandSession final : public Session {
 public:
  using Accept = std::function<bool(const std::string& plan)>;

  CommandSession(World& world, Logger logger, const MachineOptions& options, int threads)
      : world_(world), logger_(std::move(logger)), options_(options), threads_(threads) {}

  World& world() override { return world_; }
  int threads() override { return threads_; }
  JobContext start(double core_seconds) override;
  bool has_started() const override { return machine_.has_value(); }
  void announce_plan(const std::string& plan) override;
  void call_back(std::string_view /*what*/, const std::function<void()>& callback) override { callback(); }

  void note_gpu_starting() { options_.is_gpu_starting = true; }
  /// After `start`.
  const Machine& machine() const { return machine_.value(); }
  /// From here on, jobs tell only of warnings.
  void quieten() { logger_ = logger_.quietly(); }
  /// Collective. Shows `accept` the plan of the job that `work` runs, and returns its answer. If that is
  /// false, the work ends there.
  bool run_past_plan(const std::function<void()>& work, Accept accept);

 private:
  void run(const std::string& request, const std::function<void()>& job) override;

  World& world_;
  Logger logger_;
  MachineOptions options_;
  int threads_;
  std::optional<Machine> machine_;
  Accept accept_;
};

}  // namespace rankwise::cli
