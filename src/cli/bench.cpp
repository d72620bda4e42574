#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "src/cli/cases.hpp"
#include "src/cli/command.hpp"
#include "src/io/graphs/graph.hpp"

namespace rankwise::cli {
namespace {

// Without --repeat, a case is run for about this long, within these counts.
constexpr double seconds_per_case = 1;
constexpr double fewest_runs = 3;
constexpr double most_runs = 201;
// Cases that were not asked for by name are left out if they would take the CPUs longer.
constexpr double longest_cpu_run = 10;

struct Measurement {
  double seconds = 0;
  Traffic traffic;
};

/// From a common start until the slowest rank is done.
Measurement measure_once(const JobContext& context, Trial& trial) {
  World& world = context.world;
  context.stream().synchronize();
  world.agree();
  const Traffic before = world.traffic();
  const Stopwatch watch;
  trial.run();
  context.stream().synchronize();
  const Measurement own{watch.seconds(), world.traffic().since(before)};
  return {std::ranges::max(world.all_gather(own.seconds)), world.heaviest(own.traffic)};
}

/// The time is the median.
Measurement measure(const JobContext& context, const Case& chosen, CaseSettings settings,
                    std::optional<int64_t> repeat) {
  const auto phase = context.during(Phase::compute);
  const Logger quiet = context.logger.quietly();
  const std::unique_ptr<Trial> trial = chosen.prepare(
      {context.world, context.device, context.transport, quiet, context.host_buffer_bytes}, settings);
  measure_once(context, *trial);

  const Measurement first = measure_once(context, *trial);
  std::vector<double> seconds{first.seconds};
  const int64_t runs = repeat.value_or(
      static_cast<int64_t>(std::clamp(seconds_per_case / seconds.front(), fewest_runs, most_runs)));
  Progress progress(context.logger, chosen.name);
  while (std::ssize(seconds) < runs) {
    progress.update(std::ssize(seconds), runs);
    seconds.push_back(measure_once(context, *trial).seconds);
  }
  if (settings.share_of == 1 && !trial->is_right()) throw fault("{} gave a wrong answer", chosen.name);
  context.world.agree();

  std::ranges::sort(seconds);
  return {(seconds[(runs - 1) / 2] + seconds[runs / 2]) / 2, first.traffic};
}

std::string describe_plans(const JobContext& context, const Arguments& arguments,
                           const std::vector<Case>& cases) {
  std::string text;
  for (const Case& each : cases) {
    const int64_t size = case_settings(arguments, each).size;
    text += fmt::format("{}: size {}; the ranks also hold {} of input\n{}", each.name, size,
                        readable_bytes(each.input_bytes(size)), each.describe_plan(context, size));
  }
  return text;
}

void run_bench(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const auto repeat = arguments.integer("repeat", 1, 1'000'000);
  const int64_t share_of = arguments.integer("share-of", 1, 1'000'000).value_or(1);
  if (share_of > 1 && (invocation.world().size() > 1 || invocation.is_dry_run()))
    throw wrong_usage("--share-of times one rank alone; start only one, and without --dry-run");
  std::vector<Case> cases = arguments.operands().empty() ? all_cases() : std::vector<Case>();
  for (const std::string& name : arguments.operands()) cases.push_back(find_case(name));

  std::optional<io::Source> graph;
  if (const auto text = arguments.text("graph")) graph = invocation.input(*text);

  const JobContext context = invocation.start(std::numeric_limits<double>::infinity());
  const int threads = context.world.size() * context.world.all_gather(context.stream().threads()).front();
  if (arguments.operands().empty() && !context.device.is_gpu()) {
    std::erase_if(cases, [&](const Case& each) {
      const bool is_long = each.core_seconds(case_settings(arguments, each).size) > longest_cpu_run * threads;
      if (is_long)
        context.logger.notice(
            fmt::format("{} is left out, as it is long on CPUs; name it to run it", each.name));
      return is_long;
    });
  }
  if (invocation.is_dry_run()) return invocation.finish_dry_run(describe_plans(context, arguments, cases));

  Json result = Json::object();
  std::vector<std::string> names;
  std::vector<int64_t> sizes;
  std::vector<double> milliseconds;
  for (const Case& each : cases) {
    CaseSettings settings = case_settings(arguments, each);
    if (each.takes_graph && graph) {
      settings.graph = &*graph;
      settings.size = io::read_graph(*graph, {}, context.logger).vertices.size();
    } else if (each.takes_graph) {
      context.logger.notice(fmt::format("{} takes a generated graph; --graph names a real one", each.name));
    }
    names.push_back(each.name);
    sizes.push_back(settings.size);
    settings.share_of = static_cast<int>(share_of);
    const Measurement found = measure(context, each, settings, repeat);
    milliseconds.push_back(1000 * found.seconds);
    result[each.name] = {{"milliseconds", milliseconds.back()},
                         {"size", settings.size},
                         {"share_of", share_of},
                         {"collectives", found.traffic.collectives},
                         {"bytes_sent", found.traffic.bytes_sent},
                         {"bytes_received", found.traffic.bytes_received}};
    context.logger.notice(fmt::format("{}: {:.4g} ms, {}", each.name, milliseconds.back(),
                                      share_of > 1 ? "for a share, which has no answer" : "answer checked"));
  }
  invocation.output().write_table(
      {{"case", "case", names}, {"size", "case", sizes}, {"milliseconds", "case", milliseconds}});
  invocation.finish(result);
}

}  // namespace

Command bench_command() {
  OptionGroup options = options_for_cases();
  options.options.push_back({"graph", "FILE", "for apsp-mesh or apsp-road, in place of the generated one"});
  options.options.push_back(
      {"repeat", "N", "timed runs after the warm-up (default: about a second's worth)"});
  options.options.push_back(
      {"share-of", "RANKS", "time what one of so many ranks would do, without exchanges"});
  return {"bench",
          "time the benchmark cases and check their answers",
          "[CASE...]",
          "A time is the median, from the input lying in device memory to the answer lying there.\n\n" +
              describe_cases(),
          "rankwise bench apsp-1k apsp-4k --report times.json",
          {options},
          run_bench};
}

}  // namespace rankwise::cli
