#include <nlohmann/json.hpp>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/percentile_output.hpp"
#include "src/group/percentiles.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {
namespace {

using percentile::Method;

std::vector<double> read_percents(const Arguments& arguments) {
  const std::vector<std::string> items = io::split_list(arguments.text("percent").value_or(""));
  if (items.empty()) throw wrong_usage("percentile needs -p with a list of percents, such as -p 5,50,95");
  std::vector<double> percents;
  for (const std::string& item : items) {
    const double percent = io::parse_real(item).value_or(-1);
    if (!(percent >= 0 && percent <= 100))
      throw wrong_usage("-p takes numbers from 0 to 100, not '{}'", item);
    percents.push_back(std::fabs(percent));
  }
  return percents;
}

Method read_method(const Arguments& arguments) {
  return arguments
      .choice<Method>("method", {{"inverted_cdf", Method::inverted_cdf},
                                 {"averaged_inverted_cdf", Method::averaged_inverted_cdf},
                                 {"closest_observation", Method::closest_observation},
                                 {"interpolated_inverted_cdf", Method::interpolated_inverted_cdf},
                                 {"hazen", Method::hazen},
                                 {"weibull", Method::weibull},
                                 {"linear", Method::linear},
                                 {"median_unbiased", Method::median_unbiased},
                                 {"normal_unbiased", Method::normal_unbiased},
                                 {"lower", Method::lower},
                                 {"higher", Method::higher},
                                 {"midpoint", Method::midpoint},
                                 {"nearest", Method::nearest}})
      .value_or(Method::linear);
}

/// What the user asks, and of what.
struct Job {
  Invocation& invocation;
  const ColumnsInput& input;
  JobContext context;
  PercentileOptions options;

  int64_t percents() const { return std::ssize(options.percents); }
};

void run_on_columns(const Job& job) {
  const AxisLayout& along = job.input.along;
  const SlabPlan plan =
      percentile::plan_percentiles(job.context, along, job.input.description().type.bytes, job.percents());
  if (job.invocation.is_dry_run())
    return job.invocation.finish_dry_run(job.input.describe() + plan.describe(along));

  PercentileOutput output(job.context, job.invocation.output(), job.input, job.options.percents);
  percentile::percentiles_of_array(job.context, *job.input.array, along, plan, job.options,
                                   {std::bind_front(&PercentileOutput::write, &output)});
  const int64_t missing = output.count_missing(job.context.world);
  output.close();
  job.context.logger.notice(fmt::format("{} of {}, {} missing", counted(along.columns(), "column"),
                                        counted(along.rows(), "row"), counted(missing, "value")));
  job.invocation.finish({{"columns", along.columns()}, {"rows", along.rows()}, {"missing", missing}});
}

void run_on_groups(const Job& job) {
  const AxisLayout& along = job.input.along;
  if (job.invocation.is_dry_run())
    return job.invocation.finish_dry_run(
        job.input.describe() + fmt::format("ranks take whole groups, each within the {} on a rank\n",
                                           readable_bytes(job.context.device.memory_limit())));
  Keys keys(job.context, job.input.keys);
  std::optional<PercentileOutput> output;
  group::percentiles_of_groups(job.context, *job.input.array, along, keys.arrays(), job.options,
                               [&](const group::GroupKeys& found) {
                                 keys.set_groups(found);
                                 output.emplace(job.context, job.invocation.output(), job.input,
                                                job.options.percents, &keys);
                               },
                               {[&](size_t dataset, const Box& box, const std::byte* values) {
                                 output->write(dataset, box, values);
                               }});
  const int64_t missing = output->count_missing(job.context.world);
  output->close();
  const int64_t groups = keys.groups();
  job.context.logger.notice(fmt::format("{} of {}, {} missing", counted(groups, "group"),
                                        counted(along.columns(), "column"), counted(missing, "value")));
  job.invocation.finish(
      {{"columns", along.columns()}, {"rows", along.rows()}, {"missing", missing}, {"groups", groups}});
}

void run_percentile(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const PercentileOptions options{
      read_percents(arguments), read_method(arguments),
      arguments
          .choice<Nan>("nan", {{"skip", Nan::skip}, {"propagate", Nan::propagate}, {"error", Nan::error}})
          .value_or(Nan::skip)};
  const ColumnsInput input = ColumnsInput::open(invocation, "percentile");

  const auto computing = invocation.world().timings().during(Phase::compute);
  const auto cells = static_cast<double>(volume(input.along.shape));
  const Job job{invocation, input, invocation.start(percentile::percentile_core_seconds(cells)), options};
  return input.keys.empty() ? run_on_columns(job) : run_on_groups(job);
}

}  // namespace

Command percentile_command() {
  const OptionGroup own{"Percentiles",
                        {{"percent,p", "LIST", "from 0 to 100, such as 5,50,95"},
                         axis_option,
                         by_option,
                         {"method", "NAME", "one of the 13 of numpy.percentile (default linear)"},
                         {"nan", "WHAT", "skip missing values (default), propagate them, or error"}}};
  return {"percentile",
          "exact percentiles of each column",
          "SOURCE -p LIST",
          source_help,
          "mpirun -n 4 rankwise percentile tas.nc -p 5,50,95 -o climate.nc",
          {own, options_for_arrays()},
          run_percentile};
}

}  // namespace rankwise::cli
