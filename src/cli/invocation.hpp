// One run of a command, from its options to its published output, table of times and report.
#pragma once

#include <future>
#include <nlohmann/json_fwd.hpp>

#include "src/cli/arguments.hpp"
#include "src/core/checkpoint.hpp"
#include "src/core/machine.hpp"
#include "src/io/checkpoints/checkpoint_file.hpp"
#include "src/io/sources/input_watch.hpp"
#include "src/io/sources/source.hpp"
#include "src/io/writing/output.hpp"

namespace rankwise::cli {

using Json = nlohmann::ordered_json;

class Invocation {
 public:
  /// Collective. Checks the options of every command, and that the output and the report can be written.
  Invocation(World& world, std::string command, const std::string& command_line, const Arguments& arguments,
             const std::vector<std::string>& extensions);

  const Arguments& arguments() const { return arguments_; }
  World& world() const { return world_; }
  const Logger& logger() const { return logger_; }
  io::Output& output() { return output_; }
  /// Null without --checkpoint.
  Checkpoint* checkpoint() { return checkpoint_ ? &*checkpoint_ : nullptr; }
  bool is_dry_run() const { return arguments_.has("dry-run"); }

  /// Collective. Those who read the inputs.
  io::ReadTeam team() const { return io::ReadTeam::of(world_, machine_options_.threads); }

  const std::shared_ptr<io::OptionUse>& option_use() const { return option_use_; }
  /// Collective. Finds and watches an input, and refuses to have the output, the report or the checkpoint
  /// replace it.
  io::Source input(const std::string& text) const;

  /// Has CUDA start while a large input is read, as --device gpu does for any.
  void expect_heavy_work_on(const io::Source& source);
  /// Collective. Once the inputs are open. Opens the devices for work that would take one CPU core about
  /// `core_seconds`.
  JobContext start(double core_seconds);
  /// After `start`.
  const Machine& machine() const { return machine_.value(); }

  /// Collective. Ends a dry run by printing its plan.
  void finish_dry_run(const std::string& plan);
  /// Collective. Publishes the output, and tells how the run went.
  void finish(const Json& result);

 private:
  void warm_up_gpu();
  void refuse_unused_options() const;
  void conclude(const Json& result);

  World& world_;
  std::string command_;
  const Arguments& arguments_;
  MachineOptions machine_options_;
  Logger logger_;
  mutable io::InputWatch inputs_;
  std::shared_ptr<io::OptionUse> option_use_ = std::make_shared<io::OptionUse>();
  io::Output output_;
  std::optional<io::PendingFile> report_;
  std::optional<io::CheckpointFile> checkpoint_file_;
  std::optional<Checkpoint> checkpoint_;
  std::future<void> gpu_start_;
  std::optional<Machine> machine_;
};

}  // namespace rankwise::cli
