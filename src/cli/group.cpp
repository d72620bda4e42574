#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "src/cli/columns_input.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/key_output.hpp"
#include "src/core/device_stager.hpp"
#include "src/group/statistics.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::cli {
namespace {

using group::Statistic;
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
    io::LargeDataset dataset{name_of(statistic), axes, result_type(statistic, values.type)};
    if (statistic == Statistic::min || statistic == Statistic::max) dataset.fill_value = values.marker;
    if (statistic == Statistic::min || statistic == Statistic::max || statistic == Statistic::mean)
      dataset.attributes = values.meaning();

    if (statistic == Statistic::sum && !are_time_units(values.units)) dataset.attributes = values.meaning();
    layout.large.push_back(dataset);
  }
  keys.add_to(layout);
  return layout;
}

void write_statistics(const Context& context, const ColumnsInput& input, const Statistics& statistics,
                      const group::Groups& groups, const Keys& keys, io::Results& results) {
  constexpr int64_t most_bytes = int64_t{256} << 20;
  const int64_t columns = input.along.columns();
  const int64_t group_bytes = columns * std::ssize(statistics) * int64_t{sizeof(double)};
  const int64_t at_once =
      std::max<int64_t>(1, std::min(most_bytes, context.device.memory_left() / 2) / group_bytes);
  DeviceStager stager(context);
  for (const Range part : groups.own.pieces(at_once)) {
    const group::GroupResults finished =
        finish_groups(context, groups, part.shifted(-groups.own.begin), statistics);
    if (finished.overflow) {
      throw bad_input("{}: the sum of column {} where {} does not fit int64; the mean would",
                      input.description().label,
                      name_column(input.description(), input.along.axis, *finished.overflow % columns),
                      keys.describe(part.begin + *finished.overflow / columns));
    }
    for (size_t index = 0; index < statistics.size(); ++index) {
      const Block& array = finished.arrays[index].block();
      stager.store(array.bytes().address(), with_axis(whole(input.along.other_axes()), 0, part),
                   array.type().bytes,
                   [&](const Box& box, const std::byte* values) { results.write(index, box, values); });
    }
  }
}

void print_table(const ColumnsInput& input, const Statistics& statistics, const Keys& keys,
                 io::Results& results) {
  std::vector<std::string> cells = keys.csv_header();
  cells.emplace_back("column");
  for (const Statistic statistic : statistics) cells.emplace_back(name_of(statistic));
  results.print_line(cells);
  const int64_t columns = input.along.columns();
  for (int64_t cell = 0; cell < keys.groups() * columns; ++cell) {
    cells = keys.csv_cells(results, cell / columns);
    cells.push_back(io::csv_cell(name_column(input.description(), input.along.axis, cell % columns)));
    for (size_t index = 0; index < statistics.size(); ++index) cells.push_back(results.csv_cell(index, cell));
    results.print_line(cells);
  }
}

std::string describe_run(const Context& context, const ColumnsInput& input, group::Tracking tracking) {
  const AxisLayout& along = input.along;
  const group::TableKind kind{input.description().key_format(), along.columns(), tracking};
  const int64_t least = kind.least_slot_bytes();
  if (least > context.device.memory_limit()) {
    throw out_of_resources("one group of {} needs {} or more on a rank, which has {}; raise --memory",
                           counted(along.columns(), "column"), readable_bytes(least),
                           readable_bytes(context.device.memory_limit()));
  }
  return input.describe() + fmt::format(
                                "{} of {}; a rank takes up to {}, in batches\neach group takes {} or more, "
                                "of the {} on a rank\n",
                                counted(along.columns(), "column"), counted(along.rows(), "row"),
                                counted(ceil_div(along.rows(), context.world.size()), "row"),
                                readable_bytes(least), readable_bytes(context.device.memory_limit()));
}

void run_group(Invocation& invocation) {
  const Statistics statistics = read_statistics(invocation.arguments());
  const group::Tracking tracking = group::tracking_for(statistics);
  if (!invocation.arguments().has("by"))
    throw wrong_usage("group needs --by with the keys, such as --by species");
  ColumnsInput input = ColumnsInput::open(invocation, "group", tracking.positions);
  if (input.description().packing) input.array = io::widened(std::move(input.array), type_of<double>);
  const AxisLayout& along = input.along;

  const auto computing = invocation.world().timings().during(Phase::compute);
  const Context context =
      invocation.start(group::group_core_seconds(static_cast<double>(volume(along.shape))));
  if (invocation.is_dry_run()) return invocation.finish_dry_run(describe_run(context, input, tracking));

  Keys keys(context, input.keys);
  const group::Groups groups = group::groups_of_array(context, *input.array, along, keys.array(), tracking);
  const int64_t values = groups.total * along.columns() * std::ssize(statistics);
  invocation.output().expect_values(values);
  invocation.output().expect_bytes(static_cast<double>(values * input.description().type.bytes));
  keys.set_groups(
      context.stream().download(groups.table.keys_of(groups.listing, {0, groups.own.size()}).span()),
      groups.own, groups.total, groups.rows_without_key);

  io::Results results(context.world, invocation.output(), layout_of(input, statistics, keys));
  keys.write(results);
  write_statistics(context, input, statistics, groups, keys, results);
  results.close([&] { print_table(input, statistics, keys, results); });
  context.logger.notice(
      fmt::format("{} of {}", counted(groups.total, "group"), counted(along.columns(), "column")));
  invocation.finish({{"groups", groups.total}});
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
