#include <nlohmann/json.hpp>
#include <numeric>

#include "rankwise/group.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/percentile_output.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {
namespace {

using Method = PercentileMethod;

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

void run_percentile(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  PercentileOptions options{
      read_percents(arguments), read_method(arguments),
      arguments
          .choice<Nan>("nan", {{"skip", Nan::skip}, {"propagate", Nan::propagate}, {"error", Nan::error}})
          .value_or(Nan::skip)};
  const ColumnsInput input = ColumnsInput::open(invocation, "percentile", {});

  ColumnSources sources(input, invocation.team());
  options.filter = sources.filter;
  options.calendar = sources.calendar;
  PercentileOutput output(invocation, input, options.percents);
  PercentileResult found;
  const auto work = [&] {
    found = input.keys.empty()
                ? percentiles(invocation.context(), sources.values, options, &output)
                : percentiles(invocation.context(), sources.values, sources.by(), options, &output);
  };
  if (!invocation.run_job(work, [&] { return input.describe(); })) return;

  const std::vector<int64_t> counts = invocation.world().all_gather(output.own_count());
  const int64_t missing =
      (input.rows() - found.rows_without_key) * input.columns() - std::reduce(counts.begin(), counts.end());
  output.close();
  const std::string columns = counted(input.columns(), "column");
  invocation.logger().notice(fmt::format("{}, {} missing",
                                         input.keys.empty()
                                             ? columns + " of " + counted(input.rows(), "row")
                                             : counted(output.groups(), "group") + " of " + columns,
                                         counted(missing, "value")));
  Json result{{"columns", input.columns()}, {"rows", input.rows()}, {"missing", missing}};
  if (!input.keys.empty()) result["groups"] = output.groups();
  invocation.finish(result);
}

}  // namespace

Command percentile_command() {
  const OptionGroup own{"Percentiles",
                        {{"percent,p", "LIST", "from 0 to 100, such as 5,50,95"},
                         axis_option,
                         by_option,
                         where_option,
                         date_format_option,
                         {"method", "NAME", "one of the 13 of numpy.percentile (default linear)"},
                         {"nan", "WHAT", "skip missing values (default), propagate them, or error"}}};
  return {"percentile",
          "exact percentiles of each column",
          "SOURCE -p LIST",
          source_help,
          "mpirun -n 4 rankwise percentile tas.nc -p 5,50,95 -o climate.nc",
          {own, options_for_arrays()},
          run_percentile,
          array_extensions};
}

}  // namespace rankwise::cli
