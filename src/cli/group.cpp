#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "rankwise/group.hpp"
#include "src/cli/columns_output.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"

namespace rankwise::cli {
namespace {

using Statistics = std::vector<Statistic>;

Statistics read_statistics(const Arguments& arguments) {
  const auto& names = statistic_names;
  const auto refusal = [&] {
    return arguments.unsuitable("stats", fmt::format("a list of some of {}", fmt::join(names, ", ")));
  };
  Statistics statistics;
  for (const std::string& item : io::split_list(arguments.text("stats").value_or("count,min,max"))) {
    const auto* const found = std::find(names.begin(), names.end(), item);
    if (found == names.end()) throw refusal();
    const auto statistic = static_cast<Statistic>(found - names.begin());
    if (std::ranges::count(statistics, statistic) == 0) statistics.push_back(statistic);
  }
  if (statistics.empty()) throw refusal();
  return statistics;
}

class GroupOutput final : public ColumnsOutput {
 public:
  GroupOutput(Invocation& invocation, const ColumnsInput& input, Statistics statistics)
      : ColumnsOutput(invocation, input), statistics_(std::move(statistics)) {}

 private:
  io::FileLayout layout_of(const std::vector<Dataset>& datasets) const override {
    const Array::Description& values = input().description();
    const int64_t cells = groups() * input().columns() * std::ssize(datasets);
    output().expect_values(cells);
    output().expect_bytes(static_cast<double>(cells * values.type.bytes));

    std::vector<std::string> taken = keys().taken_names();
    taken.insert(taken.end(), statistic_names.begin(), statistic_names.end());
    io::FileLayout layout;
    const auto axes = with_axis(without_axis(input().carry_axes(layout, taken), input().axis), 0,
                                {Keys::dimension, groups()});
    for (const auto& [name, type, shape, missing] : datasets) {
      const bool has_units = name == "min" || name == "max" || name == "mean" ||
                             (name == "sum" && !are_time_units(values.units));
      layout.large.push_back(
          {name, axes, type, has_units ? values.meaning() : Attributes(), marker_of(type, missing)});
    }
    return layout;
  }

  io::CsvTable table() const override {
    io::CsvTable table = table_of_columns();
    for (size_t index = 0; index < statistics_.size(); ++index)
      table.add(name_of(statistics_[index]), {index});
    return table;
  }

  Statistics statistics_;
};

void run_group(Invocation& invocation) {
  const Statistics statistics = read_statistics(invocation.arguments());
  if (!invocation.arguments().has("by"))
    throw wrong_usage("group needs --by with the keys, such as --by species");
  const bool tells_positions = std::ranges::any_of(
      statistics, [](Statistic each) { return each == Statistic::argmin || each == Statistic::argmax; });
  const ColumnsInput input = ColumnsInput::open(invocation, "group", tells_positions);

  ColumnSources sources(input, invocation.team());
  GroupOutput output(invocation, input, statistics);
  const auto work = [&] {
    group_by(invocation.context(), sources.values, sources.by(), {statistics}, &output);
  };
  if (!invocation.run_job(work, [&] { return input.describe(); })) return;
  output.close();
  invocation.logger().notice(
      fmt::format("{} of {}", counted(output.groups(), "group"), counted(input.columns(), "column")));
  invocation.finish({{"groups", output.groups()}});
}

}  // namespace

Command group_command() {
  const OptionGroup own{"Groups",
                        {by_option,
                         {"stats", "LIST", "of count, min, max (the default), argmin, argmax, sum and mean"},
                         {"axis", "N|NAME", "the first axis of the values that the keys go with"}}};
  return {"group",
          "minimum, maximum, exact sum and more of each group of rows",
          "SOURCE --by KEYS",
          source_help,
          "mpirun -n 4 rankwise group sst.nc:sst --by regions.nc:basin --stats min,max,mean -o basins.nc",
          {own, options_for_arrays()},
          run_group};
}

}  // namespace rankwise::cli
