#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "src/cli/columns_input.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/key_output.hpp"
#include "src/group/group_by.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::cli {
namespace {

using Statistics = std::vector<Statistic>;

Statistics read_statistics(const Arguments& arguments) {
  const auto& names = group::statistic_names;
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

io::FileLayout layout_of(const ColumnsInput& input, const Statistics& statistics, Keys& keys) {
  const Array::Description& values = input.description();
  std::vector<std::string> taken = keys.taken_names();
  taken.insert(taken.end(), group::statistic_names.begin(), group::statistic_names.end());
  io::FileLayout layout;
  const auto axes = with_axis(without_axis(input.carry_axes(layout, taken), input.along.axis), 0,
                              {Keys::dimension, keys.groups()});
  for (const Statistic statistic : statistics) {
    io::LargeDataset dataset{group::name_of(statistic), axes, group::result_type(statistic, values.type)};
    if (statistic == Statistic::min || statistic == Statistic::max) dataset.fill_value = values.marker;
    if (statistic == Statistic::min || statistic == Statistic::max || statistic == Statistic::mean)
      dataset.attributes = values.meaning();

    if (statistic == Statistic::sum && !are_time_units(values.units)) dataset.attributes = values.meaning();
    layout.large.push_back(dataset);
  }
  keys.add_to(layout);
  return layout;
}

void print_table(const ColumnsInput& input, const Statistics& statistics, const Keys& keys,
                 io::Results& results) {
  std::vector<std::string> cells = keys.csv_header();
  cells.emplace_back("column");
  for (const Statistic statistic : statistics) cells.emplace_back(group::name_of(statistic));
  results.print_line(cells);
  const int64_t columns = input.along.columns();
  for (int64_t cell = 0; cell < keys.groups() * columns; ++cell) {
    cells = keys.csv_cells(results, cell / columns);
    cells.push_back(io::csv_cell(name_column(input.description(), input.along.axis, cell % columns)));
    for (size_t index = 0; index < statistics.size(); ++index) cells.push_back(results.csv_cell(index, cell));
    results.print_line(cells);
  }
}

void run_group(Invocation& invocation) {
  const Statistics statistics = read_statistics(invocation.arguments());
  const group::Tracking tracking = group::tracking_for(statistics);
  if (!invocation.arguments().has("by"))
    throw wrong_usage("group needs --by with the keys, such as --by species");
  ColumnsInput input = ColumnsInput::open(invocation, "group", tracking.positions);
  if (input.description().packing) input.array = widened(std::move(input.array), type_of<double>);
  const AxisLayout& along = input.along;

  const auto computing = invocation.world().timings().during(Phase::compute);
  const JobContext context =
      invocation.start(group::group_core_seconds(static_cast<double>(volume(along.shape))));
  if (invocation.is_dry_run())
    return invocation.finish_dry_run(input.describe() +
                                     group::describe_plan(context, input.description(), along, {statistics}));

  Keys keys(context, input.keys);
  std::optional<io::Results> results;
  const auto take_keys = [&](const group::GroupKeys& found) {
    const int64_t values = found.total * along.columns() * std::ssize(statistics);
    invocation.output().expect_values(values);
    invocation.output().expect_bytes(static_cast<double>(values * input.description().type.bytes));
    keys.set_groups(found);
    keys.write(results.emplace(context.world, invocation.output(), layout_of(input, statistics, keys)));
  };
  const auto write = [&](size_t dataset, const Box& box, const std::byte* values) {
    results->write(dataset, box, values);
  };
  group::group_by(context, *input.array, along, keys.arrays(), {statistics},
                  {take_keys, {write}, std::bind_front(&Keys::describe, &keys)});
  results->close([&] { print_table(input, statistics, keys, *results); });
  context.logger.notice(
      fmt::format("{} of {}", counted(keys.groups(), "group"), counted(along.columns(), "column")));
  invocation.finish({{"groups", keys.groups()}});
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
