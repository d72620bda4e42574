#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "build_info.hpp"
#include "comm/versions.hpp"
#include "kernels/runtime/gpu.hpp"
#include "src/cli/cases.hpp"
#include "src/cli/command.hpp"
#include "src/cli/site_checks.hpp"
#include "src/core/base/host.hpp"

namespace rankwise::cli {
namespace {

/// The lines of the table.
struct Findings {
  std::vector<std::string> topics;
  std::vector<std::string> texts;

  void add(std::string topic, std::string text) {
    topics.push_back(std::move(topic));
    texts.push_back(std::move(text));
  }
};

/// Such as "0-7 16 18".
std::string list_cores(const std::vector<int>& cores) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < cores.size(); first = ++last) {
    while (last + 1 < cores.size() && cores[last + 1] == cores[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(cores[first])
                                 : fmt::format("{}-{}", cores[first], cores[last]));
  }
  return fmt::format("{}", fmt::join(runs, " "));
}

Json survey_libraries(const JobContext& context, Findings& findings) {
  Json versions{{"rankwise", version}, {"MPI", mpi_version()}, {"HDF5", io::hdf5::library_version()}};
  if constexpr (built_with_cuda) {
    versions["CUDA"] = cuda_version();
    versions["NCCL"] = nccl_version();
  }
  const std::vector<std::string> all = context.world.all_gather_text(versions.dump());
  if (const auto other = std::ranges::adjacent_find(all, std::not_equal_to()); other != all.end()) {
    context.logger.warning(fmt::format("ranks {} and {} have different versions: {} and {}",
                                       other - all.begin(), other - all.begin() + 1, other[0], other[1]));
  }
  for (const auto& library : versions.items()) findings.add(library.key(), library.value());
  return versions;
}

Json survey_ranks(World& world, const Placement& own, Findings& findings) {
  const std::vector<std::string> hosts = world.all_gather_text(own.host);
  const std::vector<std::string> devices = world.all_gather_text(own.device);
  const std::vector<int> threads = world.all_gather(own.threads);
  const std::vector<std::vector<int>> cores = world.all_gather_lists(allowed_cores());
  Json ranks;
  for (int rank = 0; rank < world.size(); ++rank) {
    const Placement placement{hosts[rank], devices[rank], threads[rank]};
    findings.add(fmt::format("rank {}", rank),
                 fmt::format("{}, on cores {}", placement.describe(), list_cores(cores[rank])));
    ranks.push_back({{"host", hosts[rank]},
                     {"device", devices[rank]},
                     {"threads", threads[rank]},
                     {"cores", cores[rank]}});
  }
  return ranks;
}

/// A small case of each job, with its own check of the answer.
Json run_each_job(Context& library, Findings& findings) {
  const JobContext context = machine_of(library);
  constexpr int64_t least_memory = 256 << 20;
  Json result = Json::object();
  if (context.device.memory_limit() < least_memory) {
    findings.add("jobs", "not tried in less than " + readable_bytes(least_memory));
    return result;
  }
  const auto phase = context.during(Phase::compute);
  for (const auto& [name, size] : {std::pair("apsp-1k", 300),
                                   {"apsp-road", 900},
                                   {"percentile-columns", 600},
                                   {"sort-columns", 100},
                                   {"group-5k", 50'000},
                                   {"knn-128", 3'000},
                                   {"tree-floats", 2'000}}) {
    const std::unique_ptr<Trial> trial = find_case(name).prepare(library, {.size = size, .queries = 300});
    trial->run();
    if (!trial->is_right()) throw fault("{} gave a wrong answer", name);
    context.world.agree();
    findings.add(name, fmt::format("correct at size {}", size));
    result[name] = size;
  }
  return result;
}

Json run_site_checks(const JobContext& context, const std::string& folder, Findings& findings) {
  std::vector<SiteCheck> checks;
  if (context.world.size() > 1) checks = check_collectives(context);
  std::ranges::copy(check_file_system(context, folder), std::back_inserter(checks));
  Json result;
  for (const SiteCheck& check : checks) {
    findings.add(check.name,
                 fmt::format("correct; {} a rank at {}/s", readable_bytes(check.bytes),
                             readable_bytes(std::round(static_cast<double>(check.bytes) / check.seconds))));
    result[check.name] = {{"bytes", check.bytes}, {"seconds", check.seconds}};
  }
  return result;
}

void run_doctor(Invocation& invocation) {
  const std::vector<std::string>& operands = invocation.arguments().operands();
  if (operands.size() > 1) throw wrong_usage("doctor takes one folder, not {}; see --help", operands.size());
  const std::string folder = operands.empty() ? "." : operands.front();
  const JobContext context = machine_of(invocation.context());
  if (invocation.is_dry_run())
    return invocation.finish_dry_run(
        fmt::format("checks: collectives, a file in {}, and each job\n", folder));

  Findings findings;
  Json result;
  result["libraries"] = survey_libraries(context, findings);
  result["ranks"] = survey_ranks(context.world, invocation.session().machine().placement(), findings);
  if (const std::string& cause = invocation.session().machine().why_no_gpu(); !cause.empty())
    findings.add("GPU", cause);
  findings.add("memory", readable_bytes(context.device.memory_limit()) + " a rank");
  findings.add("comm", context.world.size() > 1 ? context.transport.name() : "none on one rank");
  result["checks"] = run_site_checks(context, folder, findings);
  invocation.session().quieten();
  result["jobs"] = run_each_job(invocation.context(), findings);
  invocation.output().write_table(
      {{"topic", "topic", findings.topics}, {"finding", "topic", findings.texts}});
  invocation.finish(result);
}

}  // namespace

Command doctor_command() {
  return {
      "doctor",
      "show where the ranks run, and check their collectives, file system and kernels",
      "[FOLDER]",
      "Start it as you would start a job. The ranks write a file together in FOLDER, by default the current\n"
      "one, read it back and remove it.\n",
      "srun --mpi=pmix rankwise doctor results",
      {},
      run_doctor};
}

}  // namespace rankwise::cli
