#include <nlohmann/json.hpp>

#include "src/cli/columns_input.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/writing/csv.hpp"
#include "src/io/writing/results.hpp"
#include "src/percentile/sorting.hpp"

namespace rankwise::cli {
namespace {

io::FileLayout layout_of(const ColumnsInput& input, bool with_indices) {
  io::FileLayout layout;
  const Array::Description& array = input.description();
  const auto axes = input.carry_axes(layout, {"sorted", "indices"});
  layout.large = {{"sorted", axes, array.type, array.meaning(), array.marker}};
  if (with_indices) layout.large.push_back({"indices", axes, type_of<int64_t>});
  return layout;
}

/// A line for each index of the first axis: its values, and then their indices.
void print_table(const ColumnsInput& input, size_t datasets, io::Results& results) {
  Array::Description array = input.description();
  if (!input.has_names()) array.column_names.clear();
  const int64_t width = strides_of(array.shape).front();
  std::vector<std::string> cells;
  for (size_t dataset = 0; dataset < datasets; ++dataset) {
    for (int64_t column = 0; column < width; ++column)
      cells.push_back(io::csv_cell((dataset == 0 ? "" : "index_") + name_column(array, 0, column)));
  }
  results.print_line(cells);
  for (int64_t line = 0; line < array.shape.front(); ++line) {
    for (int64_t cell = 0; cell < std::ssize(cells); ++cell)
      cells[cell] = results.csv_cell(cell / width, line * width + cell % width);
    results.print_line(cells);
  }
}

void run_sort(Invocation& invocation) {
  const SortOptions options{invocation.arguments().has("descending"), invocation.arguments().has("indices")};
  ColumnsInput input = ColumnsInput::open(invocation, "sort", options.indices);
  // Stored numbers that differ may unpack to the same value, and must then keep their order.
  if (input.description().packing) input.array = widened(std::move(input.array), type_of<double>);
  const AxisLayout& along = input.along;
  const ElementType type = input.description().type;
  const int64_t cells = volume(along.shape);
  const int64_t datasets = options.indices ? 2 : 1;
  if (!invocation.is_dry_run()) invocation.output().expect_values(datasets * cells);
  invocation.output().expect_bytes(
      static_cast<double>(cells * (type.bytes + (datasets - 1) * int64_t{sizeof(int64_t)})));

  const auto computing = invocation.world().timings().during(Phase::compute);
  const JobContext context = invocation.start(percentile::sort_core_seconds(static_cast<double>(cells)));
  const SlabPlan plan = percentile::plan_sort(context, along, type, options.indices);
  if (invocation.is_dry_run()) return invocation.finish_dry_run(input.describe() + plan.describe(along));

  io::Results results(context.world, invocation.output(), layout_of(input, options.indices));
  percentile::sort_array(context, *input.array, along, plan, options,
                         {std::bind_front(&io::Results::write, &results)});
  results.close([&] { print_table(input, datasets, results); });
  context.logger.notice(
      fmt::format("sorted {} of {}", counted(along.columns(), "column"), counted(along.rows(), "row")));
  invocation.finish({{"columns", along.columns()}, {"rows", along.rows()}});
}

}  // namespace

Command sort_command() {
  const OptionGroup own{"Sorting",
                        {axis_option,
                         {"descending", nullptr, "largest first; missing values still come last"},
                         {"indices", nullptr, "also write the row that each value came from"}}};
  return {"sort",
          "sort each column on its own",
          "SOURCE",
          source_help,
          "mpirun -n 4 rankwise sort returns.h5 --indices -o sorted.h5",
          {own, options_for_arrays()},
          run_sort};
}

}  // namespace rankwise::cli
