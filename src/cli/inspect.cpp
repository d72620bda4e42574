#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "src/cli/columns_input.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/io/sources/inventory.hpp"

namespace rankwise::cli {
namespace {

void run_inspect(Invocation& invocation) {
  const std::string operand = only_operand(invocation.arguments(), "inspect");
  io::ReadOptions options = read_options(invocation);
  options.uses_valid_range = options.uses_valid_range.value_or(false);  // It shows what is stored.
  const io::Source source = invocation.input(operand);
  invocation.start_without_job();
  const auto phase = invocation.world().timings().during(Phase::read);
  const std::vector<io::Item> items =
      io::take_inventory(invocation.world(), source, options, invocation.logger(), !invocation.is_dry_run());
  if (invocation.is_dry_run())
    return invocation.finish_dry_run(
        fmt::format("{}: {} to look through\n", source.path, counted(std::ssize(items), "item")));

  std::vector<std::string> names;
  std::vector<std::string> types;
  std::vector<std::string> shapes;
  std::vector<double> missing;
  std::vector<std::string> notes;
  for (const io::Item& item : items) {
    names.push_back(item.name);
    types.push_back(item.type);
    shapes.push_back(item.shape);
    missing.push_back(item.missing ? static_cast<double>(*item.missing) : std::nan(""));
    notes.push_back(fmt::format("{}", fmt::join(item.notes, "; ")));
  }
  invocation.output().write_table({{"name", "name", names},
                                   {"type", "name", types},
                                   {"shape", "name", shapes},
                                   {"missing", "name", missing},
                                   {"notes", "name", notes}});
  invocation.finish({{"items", items.size()}});
}

}  // namespace

Command inspect_command() {
  OptionGroup reading = options_for_reading();
  reading.options.insert(reading.options.begin(), ignore_option);
  return {"inspect",
          "list the datasets or columns of a file, as the reader sees them",
          "SOURCE",
          source_help,
          "rankwise inspect tas.nc",
          {reading},
          run_inspect};
}

}  // namespace rankwise::cli
