#include <algorithm>
#include <nlohmann/json.hpp>

#include "comm/turns.hpp"
#include "src/cli/cases.hpp"
#include "src/cli/command.hpp"
#include "src/io/graphs/graph.hpp"

namespace rankwise::cli {
namespace {

// Without --repeat, a case is run for about this long, within these counts.
constexpr double seconds_per_case = 1;
constexpr double fewest_runs = 3;
constexpr double most_runs = 201;
// A first run that takes longer is timed too.
constexpr double longest_warm_up = 2.5;
// Cases that were not asked for by name are left out if they would take the CPUs longer.
constexpr double longest_cpu_run = 10;

// For a projection, as over NVLink.
constexpr double seconds_per_collective = 10e-6;
constexpr double bytes_per_second = 300e9;

struct Measurement {
  double seconds = 0;
  Traffic traffic;
  std::optional<double> accuracy = {};

  double seconds_of_exchanges() const {
    return seconds_per_collective * static_cast<double>(traffic.collectives) +
           static_cast<double>(std::max(traffic.bytes_sent, traffic.bytes_received)) / bytes_per_second;
  }
};

/// From a common start until the slowest rank is done. Ranks that take turns count only their own work.
Measurement measure_once(const JobContext& context, Trial& trial, bool takes_turns) {
  World& world = context.world;
  context.stream().synchronize();
  world.agree();
  std::optional<Turns> turns;
  if (takes_turns) turns.emplace(world, context.device);
  const Traffic before = world.traffic();
  const Stopwatch watch;
  trial.run();
  const Measurement own{turns ? turns->finish() : watch.seconds(), world.traffic().since(before)};
  return {std::ranges::max(world.all_gather(own.seconds)), world.heaviest(own.traffic)};
}

/// The time is the median.
Measurement measure(Invocation& invocation, const Case& chosen, CaseSettings settings,
                    std::optional<int64_t> repeat) {
  const JobContext context = machine_of(invocation.context());
  const auto phase = context.during(Phase::compute);
  const bool takes_turns = invocation.arguments().has("project");
  const std::unique_ptr<Trial> trial = chosen.prepare(invocation.context(), settings);
  Measurement first = measure_once(context, *trial, takes_turns);
  if (first.seconds < longest_warm_up) first = measure_once(context, *trial, takes_turns);
  std::vector<double> seconds{first.seconds};
  const int64_t runs = repeat.value_or(
      static_cast<int64_t>(std::clamp(seconds_per_case / seconds.front(), fewest_runs, most_runs)));
  Progress progress(invocation.logger(), chosen.name);
  while (std::ssize(seconds) < runs) {
    progress.update(std::ssize(seconds), runs);
    seconds.push_back(measure_once(context, *trial, takes_turns).seconds);
  }
  if (!invocation.arguments().has("unchecked") && !trial->is_right())
    throw fault("{} gave a wrong answer", chosen.name);
  context.world.agree();

  std::ranges::sort(seconds);
  return {(seconds[(runs - 1) / 2] + seconds[runs / 2]) / 2, first.traffic, trial->accuracy()};
}

std::string describe_plans(Invocation& invocation, const std::vector<Case>& cases) {
  std::string text;
  for (const Case& each : cases) {
    const CaseSettings settings = case_settings(invocation.arguments(), each);
    text += fmt::format("{}: size {}; the ranks also hold {} of input\n", each.name, settings.size,
                        readable_bytes(each.input_bytes(settings.size)));
    const auto decline = [&](const std::string& plan) {
      text += plan;
      return false;
    };
    invocation.session().run_past_plan([&] { each.plan(invocation.context(), settings); }, decline);
  }
  return text;
}

void run_bench(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const auto repeat = arguments.integer("repeat", 1, 1'000'000);
  const bool projects = arguments.has("project");
  std::vector<Case> cases = arguments.operands().empty() ? all_cases() : std::vector<Case>();
  for (const std::string& name : arguments.operands()) cases.push_back(find_case(name));

  std::optional<io::Source> graph;
  if (const auto text = arguments.text("graph")) graph = invocation.input(*text);

  const JobContext context = machine_of(invocation.context());
  invocation.session().quieten();
  const int threads = context.world.size() * context.world.all_gather(context.stream().threads()).front();
  if (arguments.operands().empty() && !context.device.is_gpu()) {
    std::erase_if(cases, [&](const Case& each) {
      const bool is_long = each.core_seconds(case_settings(arguments, each).size) > longest_cpu_run * threads;
      if (is_long)
        invocation.logger().notice(
            fmt::format("{} is left out, as it is long on CPUs; name it to run it", each.name));
      return is_long;
    });
  }
  if (invocation.is_dry_run()) return invocation.finish_dry_run(describe_plans(invocation, cases));

  Json result = Json::object();
  std::vector<std::string> names;
  std::vector<int64_t> sizes;
  std::vector<double> milliseconds;
  for (const Case& each : cases) {
    CaseSettings settings = case_settings(arguments, each);
    if (each.takes_graph && graph) {
      settings.graph = &*graph;
      settings.size = io::read_graph(*graph, {}, invocation.logger()).vertices.size();
    } else if (each.takes_graph) {
      invocation.logger().notice(
          fmt::format("{} takes a generated graph; --graph names a real one", each.name));
    }
    names.push_back(each.name);
    sizes.push_back(settings.size);
    const Measurement found = measure(invocation, each, settings, repeat);
    milliseconds.push_back(1000 * (found.seconds + (projects ? found.seconds_of_exchanges() : 0)));
    result[each.name] = {{"milliseconds", milliseconds.back()},
                         {"size", settings.size},
                         {"collectives", found.traffic.collectives},
                         {"bytes_sent", found.traffic.bytes_sent},
                         {"bytes_received", found.traffic.bytes_received}};
    if (projects) result[each.name]["work_milliseconds"] = 1000 * found.seconds;
    if (found.accuracy) result[each.name]["oob_accuracy"] = *found.accuracy;
    invocation.logger().notice(
        fmt::format("{}: {:.4g} ms{}{}{}", each.name, milliseconds.back(), projects ? " projected" : "",
                    found.accuracy ? fmt::format(", {:.2f}% right out of bag", 100 * *found.accuracy) : "",
                    arguments.has("unchecked") ? "" : ", answer checked"));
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
      {"project", nullptr, "the ranks take turns on one device; give the time if each had its own"});
  options.options.push_back(
      {"unchecked", nullptr, "leave out the checks, which take the host long at large sizes"});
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
