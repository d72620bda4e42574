// One run of a command, from its options to its published output, table of times and report.
#pragma once

#include <future>
#include <nlohmann/json_fwd.hpp>

#include "src/cli/arguments.hpp"
#include "src/cli/command_session.hpp"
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
  io::CheckpointFile* checkpoint() { return checkpoint_ ? &*checkpoint_ : nullptr; }
  bool is_dry_run() const { return arguments_.has("dry-run"); }

  /// Collective. Those who read the inputs.
  io::ReadTeam team() const { return io::ReadTeam::of(world_, machine_options_); }

  int threads() const { return session_->threads(); }
  const std::shared_ptr<io::OptionUse>& option_use() const { return option_use_; }
  /// Collective. Finds and watches an input, and refuses to have the output, the report or the checkpoint
  /// replace it.
  io::Source input(std::string text) const;

  /// Has CUDA start while a large input is read, as --device gpu does for any.
  void expect_heavy_work_on(const io::Source& source, uintmax_t least_bytes = 32 << 20) const;
  /// For the calls of the library, once the inputs are open. The first job chooses the device.
  Context& context();
  /// Collective. In place of a job, for a command that only reads and writes.
  void start_without_job();
  /// For the commands that test the machine itself.
  CommandSession& session() { return *session_; }

  /// Collective. Does `work`, which runs one job. Once that has its plan, `review` may refuse, and returns
  /// lines about the inputs. A dry run ends there by printing both, and this returns false.
  bool run_job(const std::function<void()>& work, const std::function<std::string()>& review);

  /// Collective. Ends a dry run by printing its plan.
  void finish_dry_run(const std::string& plan);
  /// Collective. Publishes the output, and tells how the run went.
  void finish(const Json& result);

 private:
  io::CheckpointOptions checkpoint_options();
  void warm_up_gpu() const;
  void refuse_unused_options() const;
  void conclude(const Json& result);

  World& world_;
  std::string command_;
  const Arguments& arguments_;
  MachineOptions machine_options_;
  Logger logger_;
  mutable io::InputWatch inputs_;
  mutable bool has_spooled_ = false;
  std::shared_ptr<io::OptionUse> option_use_ = std::make_shared<io::OptionUse>();
  io::Output output_;
  std::optional<io::PendingFile> report_;
  std::optional<io::CheckpointFile> checkpoint_;
  mutable std::future<void> gpu_start_;
  std::shared_ptr<CommandSession> session_;
  Context context_ = Session::context_of(session_);
};

}  // namespace rankwise::cli
