#include <nlohmann/json.hpp>
#include <numeric>

#include "rankwise/climate.hpp"
#include "src/cli/columns_output.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/percentile_options.hpp"

namespace rankwise::cli {
namespace {

class ExceedOutput final : public ColumnsOutput {
 public:
  using ColumnsOutput::ColumnsOutput;

 private:
  io::FileLayout layout_of(const std::vector<Dataset>& datasets) const override {
    std::vector<std::string> taken = keys().taken_names();
    const std::string day = std::ranges::count(taken, "dayofyear") > 0 ? "dayofyear_" : "dayofyear";
    taken.insert(taken.end(), {day, "days", "count", "threshold"});
    std::vector<int64_t> days(datasets.back().shape.front());
    std::iota(days.begin(), days.end(), 1);
    io::FileLayout layout{{{day, day, days}}};
    const auto others = without_axis(input().carry_axes(layout, taken), input().axis);
    layout.large = {
        {"days", keys().with_group_axis(others), type_of<double>, {{"long_name", "days past the threshold"}}},
        {"count", keys().with_group_axis(others), type_of<int64_t>},
        {"threshold", with_axis(others, 0, {day, std::ssize(days)}), type_of<double>,
         input().description().meaning()}};
    const int64_t values = 2 * volume(datasets.front().shape);
    output().expect_values(values);
    output().expect_bytes(static_cast<double>(values + volume(datasets.back().shape)) * sizeof(double));
    return layout;
  }

  void write(const std::string& dataset, Indices start, Indices count, const void* values) override {
    if (dataset != "threshold" || output().is_hdf5()) ColumnsOutput::write(dataset, start, count, values);
  }

  io::CsvTable table() const override {
    io::CsvTable table = table_of_columns();
    table.add("days", {0});
    table.add("count", {1});
    return table;
  }
};

ExceedOptions read_exceed_options(const Arguments& arguments) {
  ExceedOptions options;
  const std::vector<double> percents =
      read_percents(arguments, "exceed needs -p with a percent, such as -p 90");
  if (percents.size() > 1) throw arguments.unsuitable("percent", "one number");
  options.percent = percents.front();
  const std::optional<Period> base = read_period(arguments, "base");
  if (!base)
    throw wrong_usage(
        "exceed needs --base with the period that gives the thresholds, such as --base 1981:2010");
  const Period time = read_period(arguments, "time").value_or(Period());
  options.base = {base->first ? base->first : time.first, base->last ? base->last : time.last};
  for (const std::optional<Date>& end : {base->first, base->last}) {
    if (end && !time.contains(*end))
      throw bad_input("--base must lie within --time, which chooses all the steps that are used");
  }
  options.window = read_window(arguments).value_or(options.window);
  options.method = read_method(arguments, options.method);
  options.below = arguments.has("below");
  options.min_run =
      arguments.integer("min-run", 1, std::numeric_limits<int64_t>::max()).value_or(options.min_run);
  options.bootstrap = arguments.has("bootstrap");
  return options;
}

void run_exceed(Invocation& invocation) {
  ExceedOptions options = read_exceed_options(invocation.arguments());
  const ColumnsInput input = ColumnsInput::open(invocation, "exceed", {.needs_times = true});
  ColumnSources sources(input, invocation.team());
  options.filter = sources.filter;
  options.by.clear();
  for (const io::KeyArray& key : input.keys) options.by.push_back(key.part.value_or(CalendarPart::year));
  ExceedOutput output(invocation, input);
  const auto work = [&] {
    exceed(invocation.context(), sources.values,
           {sources.keys.front(), seconds_per_day, input.keys.front().calendar}, options, &output);
  };
  if (!invocation.run_job(work, [&] { return input.describe(); })) return;
  output.close();
  invocation.logger().notice(
      fmt::format("{} of {}", counted(output.groups(), "group"), counted(input.columns(), "column")));
  invocation.finish({{"columns", input.columns()}, {"rows", input.rows()}, {"groups", output.groups()}});
}

}  // namespace

Command exceed_command() {
  const OptionGroup own{"Days past a percentile",
                        {{"percent,p", "P", "from 0 to 100"},
                         {"base", "A:B", "the period that gives the thresholds, such as 1981:2010"},
                         {"window", "N", "the days that are pooled around each day of the year (default 5)"},
                         {"method", "NAME", "one of the 13 of numpy.percentile (default median_unbiased)"},
                         {"below", nullptr, "count the days below the threshold, and not those above"},
                         {"min-run", "N", "count only days in runs at least this long"},
                         {"bootstrap", nullptr, "judge each year of the base without its own values"},
                         {"by", "KEYS", "parts of the dates (default time.year)"},
                         where_option,
                         time_option,
                         across_option,
                         date_format_option}};
  return {"exceed",
          "days above or below the percentile of their day of the year",
          "SOURCE -p P --base A:B",
          source_help,
          "rankwise exceed 'tasmax_*.nc' -p 90 --base 1981:2010 --bootstrap -o tx90p.nc",
          {own, options_for_arrays()},
          run_exceed,
          array_extensions};
}

}  // namespace rankwise::cli
