#include "src/cli/commands.hpp"

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <cctype>
#include <cstdlib>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/io/numbers.hpp"

namespace rankwise::cli {
namespace {

std::vector<Command> all_commands() {
  std::vector commands{apsp_command(),    percentile_command(), sort_command(),         group_command(),
                       knn_command(),     tree_train_command(), tree_predict_command(), tree_show_command(),
                       inspect_command(), convert_command(),    generate_command(),     bench_command(),
                       doctor_command()};
  for (Command& command : commands) command.options.push_back(options_of_every_command());
  return commands;
}

std::optional<Command> find_command(const Words& words) {
  for (const Command& command : all_commands()) {
    if (!words.empty() && words[0] == command.name) return command;
    if (words.size() > 1 && words[0] + ' ' + words[1] == command.name) return command;
  }
  return std::nullopt;
}

std::string why_no_command(const Words& words) {
  if (words.empty()) return "no command is given";
  if (words.front() == "tree") return "tree must be followed by train, predict or show";
  return "there is no command '" + words.front() + "'";
}

/// As a shell would need it.
std::string command_line(const Words& words) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("-_./:,=+@%").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  std::string line = "rankwise";
  for (const std::string& word : words) {
    line += !word.empty() && std::ranges::all_of(word, is_plain)
                ? ' ' + word
                : " '" + boost::replace_all_copy(word, "'", "'\\''") + "'";
  }
  return line;
}

/// srun without an MPI plugin starts tasks that each take themselves for the whole job.
void refuse_unconnected_tasks(const World& world) {
  const char* tasks = std::getenv("SLURM_STEP_NUM_TASKS");
  if (world.size() > 1 || tasks == nullptr || std::getenv("OMPI_COMM_WORLD_SIZE") != nullptr) return;
  if (io::parse_integer(tasks) > 1)
    throw wrong_usage("srun started {} tasks that MPI has not joined; give srun --mpi=pmix", tasks);
}

}  // namespace

std::string help_text(const Words& words) {
  if (const std::optional<Command> command = find_command(words)) {
    return fmt::format("Usage: rankwise {} {} [options]\n  {}\n\n{}{}\nExample:\n  {}\n", command->name,
                       command->operands, command->purpose, command->details,
                       describe_options(command->options), command->example);
  }
  std::string text =
      "Usage: rankwise COMMAND [options]\n  exact answers on any number of CPUs or GPUs\n\nCommands:\n";
  for (const Command& each : all_commands()) text += fmt::format("  {:<14}{}\n", each.name, each.purpose);
  return text + fmt::format("\n'rankwise COMMAND --help' lists a command's options.\n\nExample:\n  {}\n",
                            all_commands().front().example);
}

void run_command(World& world, const Words& words) {
  refuse_unconnected_tasks(world);
  const std::optional<Command> command = find_command(words);
  if (!command) throw wrong_usage("{}; see rankwise --help", why_no_command(words));
  const Arguments arguments({words.begin() + (words.front() == command->name ? 1 : 2), words.end()},
                            command->options);
  if (const auto seconds = arguments.positive_number("comm-timeout")) world.watchdog().set_timeout(*seconds);
  Invocation invocation(world, command->name, command_line(words), arguments, command->extensions);
  command->run(invocation);
}

}  // namespace rankwise::cli
