#include "src/cli/invocation.hpp"

#include <filesystem>

#include <fstream>
#include <nlohmann/json.hpp>
#include <numeric>

#include "kernels/runtime/gpu.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/console.hpp"
#include "src/cli/fatal.hpp"
#include "src/core/base/host.hpp"
#include "src/io/sources/standard_input.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {
namespace {

namespace fs = std::filesystem;

struct Costs {
  Timings::Seconds phases{};
  double total = 0;
  int64_t peak_bytes = 0;
  int64_t host_peak_bytes = 0;
  Traffic traffic;
};

/// Each figure is the largest over the ranks.
Costs gather_costs(const JobContext& context) {
  const Timings::Seconds phases = context.world.timings().seconds();
  Costs most{phases, std::accumulate(phases.begin(), phases.end(), 0.0), context.device.peak_bytes(),
             peak_host_bytes(), context.world.heaviest(context.world.traffic())};
  for (const Costs& other : context.world.all_gather(most)) {
    for (size_t phase = 0; phase < phases.size(); ++phase)
      most.phases[phase] = std::max(most.phases[phase], other.phases[phase]);
    most.total = std::max(most.total, other.total);
    most.peak_bytes = std::max(most.peak_bytes, other.peak_bytes);
    most.host_peak_bytes = std::max(most.host_peak_bytes, other.host_peak_bytes);
  }
  return most;
}

Json seconds_of(const Costs& costs) {
  Json seconds;
  for (size_t phase = 0; phase < phase_names.size(); ++phase)
    seconds[phase_names[phase]] = costs.phases[phase];
  seconds["total"] = costs.total;
  return seconds;
}

void print_costs(const Logger& logger, const Costs& costs) {
  std::string names = "       ";
  std::string figures = "seconds";
  const Json seconds = seconds_of(costs);
  for (const auto& phase : seconds.items()) {
    const size_t width = std::max<size_t>(phase.key().size(), 7) + 2;
    names += fmt::format("{:>{}}", phase.key(), width);
    figures += fmt::format("{:>{}.3f}", phase.value().get<double>(), width);
  }
  logger.notice(names);
  logger.notice(figures);
  logger.notice(fmt::format("a rank held at most {} and sent {}", readable_bytes(costs.peak_bytes),
                            readable_bytes(costs.traffic.bytes_sent)));
}

/// Only the root looks for the files that a run writes. NFS would remember on other hosts that they were
/// absent.
void protect(const World& world, const Arguments& arguments, const std::string& input_path) {
  if (!world.is_root()) return;
  for (const char* option : {"output", "report", "checkpoint"}) {
    if (const auto path = arguments.text(option)) io::protect_input(input_path, *path);
  }
}

/// Inputs are looked at first, lest --force be offered for replacing one.
io::Output open_output(World& world, const std::string& command_line, const Arguments& arguments,
                       const std::vector<std::string>& extensions) {
  if (const auto config = arguments.text("config")) protect(world, arguments, *config);
  for (const std::string& operand : arguments.operands()) protect(world, arguments, operand);
  return {world, arguments.text("output"), arguments.has("force"), command_line, extensions};
}

/// A file that is written besides the output must be a plain one, and none of the `others`.
void check_side_file(const Arguments& arguments, const std::string& option,
                     const std::vector<std::string>& others) {
  const std::string name = arguments.text(option).value_or("");
  std::error_code error;
  if (name.empty() || name == "-" || (fs::exists(name, error) && !fs::is_regular_file(name)))
    throw wrong_usage("--{} must name a plain file, not '{}'", option, name);
  const auto place = [&](const std::string& path) { return fs::weakly_canonical(fs::absolute(path), error); };
  for (const std::string& other : others) {
    if (const auto path = arguments.text(other); path && place(name) == place(*path) && !error)
      throw wrong_usage("--{} and {} both name {}", option, other == "output" ? "-o" : "--" + other, name);
  }
}

/// An empty file loses nothing either.
void require_report_or_nothing(const std::string& path) {
  constexpr uintmax_t largest_report = 1 << 30;
  std::error_code error;
  const uintmax_t bytes = fs::file_size(path, error);
  if (error || bytes == 0) return;
  const Json old = bytes > largest_report ? Json() : Json::parse(std::ifstream(path), nullptr, false);
  if (old.contains("command") && old.contains("ranks") && old.contains("seconds")) return;
  throw wrong_usage("{} exists and is no report; give --force to replace it", path);
}

}  // namespace

Invocation::Invocation(World& world, std::string command, const std::string& command_line,
                       const Arguments& arguments, const std::vector<std::string>& extensions)
    : world_(world),
      command_(std::move(command)),
      arguments_(arguments),
      machine_options_(machine_options(arguments)),
      logger_(!world.is_root()         ? Logger()
              : arguments.has("quiet") ? console_logger().quietly()
                                       : console_logger()),
      output_(open_output(world, command_line, arguments, extensions)),
      session_(std::make_shared<CommandSession>(world, logger_, machine_options_, team().threads)) {
  if (machine_options_.device == DeviceChoice::gpu) warm_up_gpu();
  output_.before_printing = [this] { inputs_.require_unchanged(); };
  if (const auto report = arguments.text("report")) {
    if (world.is_root()) check_side_file(arguments, "report", {"output"});
    if (world.is_root() && !arguments.has("force")) require_report_or_nothing(*report);
    report_.emplace(world, *report);
  }
  if (arguments.has("checkpoint")) {
    const io::CheckpointOptions options = checkpoint_options();
    if (world.is_root()) check_side_file(arguments, "checkpoint", {"output", "report"});
    checkpoint_.emplace(world, *arguments.text("checkpoint"), options);
    stop_on_signals();
    if (is_dry_run() || !world.is_root()) return;
    checkpoint_->remove_leftovers();
    output_.remove_leftovers();
    if (report_) report_->remove_leftovers();
    return;
  }
  for (const char* name : {"checkpoint-every", "time-limit"}) {
    if (arguments.has(name)) throw wrong_usage("--{} needs --checkpoint FILE", name);
  }
}

io::CheckpointOptions Invocation::checkpoint_options() {
  const auto should_stop = [this, time_limit = arguments_.seconds("time-limit")](bool is_finished) {
    if (is_finished && !output_.is_file()) return false;  // What is printed cannot be taken back.
    const Timings::Seconds phases = world_.timings().seconds();
    return was_asked_to_stop() || (time_limit && std::reduce(phases.begin(), phases.end()) >= *time_limit);
  };
  return {arguments_.seconds("checkpoint-every").value_or(io::CheckpointOptions().every), should_stop,
          [this] { inputs_.require_unchanged(); }};
}

io::Source Invocation::input(std::string text) const {
  if (io::names_standard_input(text)) {
    if (!std::exchange(has_spooled_, true)) io::spool_standard_input(team());
    text.replace(0, 1, io::spooled_input_path);
  }
  // The root's refusal comes first, so this one shows only if the root has the file.
  if (!world_.is_root() && !io::Source::exists(text)) {
    throw bad_input("rank {} on {} cannot find {}; it must be on a file system that all hosts share",
                    world_.rank(), host_name(), text);
  }
  io::Source source = io::Source::parse(text);
  for (const io::Source& file : source.files()) protect(world_, arguments_, file.path);
  inputs_.add(world_, source);
  return source;
}

void Invocation::expect_heavy_work_on(const io::Source& source, uintmax_t least_bytes) const {
  std::error_code error;
  const uintmax_t bytes = fs::file_size(source.first_file().path, error);
  if (!error && bytes >= least_bytes && machine_options_.device == DeviceChoice::automatic) warm_up_gpu();
}

void Invocation::warm_up_gpu() const {
  gpu_start_ = std::async(std::launch::async, start_cuda, world_.size() == 1);
  session_->note_gpu_starting();
}

void Invocation::refuse_unused_options() const {
  for (const char* option : {"text", "numbers"}) {
    for (const std::string& item : io::split_list(arguments_.text(option).value_or(""))) {
      if (!option_use_->typed_columns.contains(item))
        throw bad_input(
            "--{} names {}, which is no column or dataset that it can apply to; see rankwise inspect", option,
            item);
    }
  }
  for (const std::string& item : io::split_list(arguments_.text("missing").value_or(""))) {
    if (!option_use_->has_read_text && !item.empty() && !io::parse_real(item))
      throw wrong_usage(
          "--missing has '{}', and the inputs hold only numbers; list the numbers that stand for none", item);
  }
}

Context& Invocation::context() {
  refuse_unused_options();
  return context_;
}

void Invocation::start_without_job() {
  if (command_ != "inspect") refuse_unused_options();
  session_->start(0);
}

bool Invocation::run_job(const std::function<void()>& work, const std::function<std::string()>& review) {
  std::string text;
  const bool has_run = session_->run_past_plan(work, [&](const std::string& plan) {
    text = review() + plan;
    return !is_dry_run();
  });
  if (!has_run) finish_dry_run(text);
  return has_run;
}

void Invocation::finish_dry_run(const std::string& plan) {
  world_.agree();
  if (world_.is_root()) io::print(plan + session_->machine().describe_host_memory());
  if (world_.is_root() && checkpoint_) {
    io::print(
        fmt::format("checkpoint: {}, {}\n", checkpoint_->name(),
                    checkpoint_->state().rows > 0 ? "which is sound and would be resumed" : "a new one"));
  }
  conclude(Json::object());
}

void Invocation::finish(const Json& result) {
  inputs_.require_unchanged();
  world_.agree();
  output_.flush();
  if (output_.has_shielded_text())
    logger_.notice(
        "text that starts with = + - or @ has got a leading ', lest a spreadsheet run it; HDF5 output keeps "
        "it as it is");
  conclude(result);
}

void Invocation::conclude(const Json& result) {
  const JobContext context = session_->machine().context();
  const Costs costs = gather_costs(context);
  if (report_ && world_.is_root()) {
    const Json report{{"command", command_},
                      {"ranks", world_.size()},
                      {"device", context.device.is_gpu() ? "gpu" : "cpu"},
                      {"comm", context.transport.name()},
                      {"peak_bytes", costs.peak_bytes},
                      {"bytes_sent", costs.traffic.bytes_sent},
                      {"seconds", seconds_of(costs)},
                      {"result", result},
                      {"bytes_received", costs.traffic.bytes_received},
                      {"collectives", costs.traffic.collectives},
                      {"host_peak_bytes", costs.host_peak_bytes}};
    report_->append(report.dump(2) + '\n');
    report_->flush();
  }
  if (!is_dry_run()) output_.publish();
  if (report_ && world_.is_root()) report_->publish();
  if (checkpoint_ && world_.is_root() && !is_dry_run()) checkpoint_->remove();
  world_.agree();
  if (!is_dry_run()) print_costs(logger_, costs);
}

}  // namespace rankwise::cli
