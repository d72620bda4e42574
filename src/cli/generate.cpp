#include <nlohmann/json.hpp>

#include "src/cli/cases.hpp"
#include "src/cli/command.hpp"

namespace rankwise::cli {
namespace {

void run_generate(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  if (arguments.operands().size() != 1)
    throw wrong_usage("generate takes one case, not {}; see --help", arguments.operands().size());
  const Case chosen = find_case(arguments.operands().front());
  const CaseSettings settings = case_settings(arguments, chosen);
  if (!invocation.output().is_hdf5()) throw wrong_usage("generate writes HDF5; give -o FILE.h5");

  invocation.start_without_job();  // A disk is slower than any device.
  const double bytes = chosen.input_bytes(settings.size);
  invocation.output().expect_bytes(bytes);
  if (invocation.is_dry_run())
    return invocation.finish_dry_run(
        fmt::format("{}: size {}, {}\n", chosen.name, settings.size, readable_bytes(bytes)));
  chosen.generate(machine_of(invocation.context()), settings, invocation.output());
  invocation.finish({{"size", settings.size}, {"seed", settings.seed}});
}

}  // namespace

Command generate_command() {
  return {"generate",       "write the seeded input of a benchmark case",        "CASE -o FILE.h5",
          describe_cases(), "rankwise generate apsp-4k --size 2000 -o graph.h5", {options_for_cases()},
          run_generate};
}

}  // namespace rankwise::cli
