#include <nlohmann/json.hpp>
#include <numeric>

#include "rankwise/climate.hpp"
#include "rankwise/group.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/percentile_options.hpp"
#include "src/cli/percentile_output.hpp"

namespace rankwise::cli {
namespace {

void run_percentile(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  PercentileOptions options{
      read_percents(arguments, "percentile needs -p with a list of percents, such as -p 5,50,95"),
      read_method(arguments,
                  arguments.has("weights") ? PercentileMethod::inverted_cdf : PercentileMethod::linear),
      arguments
          .choice<Nan>("nan", {{"skip", Nan::skip}, {"propagate", Nan::propagate}, {"error", Nan::error}})
          .value_or(Nan::skip)};
  const std::optional<int64_t> window = read_window(arguments);
  const std::vector<std::string> by = io::split_list(arguments.text("by").value_or(""));
  if (window && (by.size() != 1 || !by.front().ends_with(".dayofyear")))
    throw wrong_usage(
        "--window pools the days around each day of the year, and needs --by time.dayofyear as the only key");
  const ColumnsInput input =
      ColumnsInput::open(invocation, "percentile", {.needs_times = window.has_value()});

  ColumnSources sources(input, invocation.team());
  options.filter = sources.filter;
  options.calendar = sources.calendar;
  options.weights = sources.weights;
  PercentileOutput output(invocation, input, options.percents);
  PercentileResult found;
  const auto work = [&] {
    found = window ? percentiles_by_day(invocation.context(), sources.values,
                                        {sources.keys.front(), seconds_per_day, input.keys.front().calendar},
                                        *window, options, &output)
            : input.keys.empty()
                ? percentiles(invocation.context(), sources.values, options, &output)
                : percentiles(invocation.context(), sources.values, sources.by(), options, &output);
  };
  if (!invocation.run_job(work, [&] { return input.describe(); })) return;

  const std::vector<int64_t> counts = invocation.world().all_gather(output.own_count());
  const int64_t missing = (input.rows() - found.rows_without_key + found.repeated_rows) * input.columns() -
                          std::reduce(counts.begin(), counts.end());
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
  const OptionGroup own{
      "Percentiles",
      {{"percent,p", "LIST", "from 0 to 100, such as 5,50,95"},
       axis_option,
       by_option,
       {"window", "N", "with --by time.dayofyear, each day also brings the (N - 1) / 2 on either side"},
       where_option,
       time_option,
       across_option,
       weights_option,
       date_format_option,
       {"method", "NAME", "one of the 13 of numpy.percentile (default linear, or with weights inverted_cdf)"},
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
