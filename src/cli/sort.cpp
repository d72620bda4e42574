#include <nlohmann/json.hpp>

#include "rankwise/percentile.hpp"
#include "src/cli/columns_output.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"

namespace rankwise::cli {
namespace {

class SortOutput final : public ColumnsOutput {
 public:
  SortOutput(Invocation& invocation, const ColumnsInput& input, int64_t datasets)
      : ColumnsOutput(invocation, input), datasets_(datasets) {}

 private:
  io::FileLayout layout_of(const std::vector<Dataset>& datasets) const override {
    io::FileLayout layout;
    const auto axes = input().carry_axes(layout, {"sorted", "indices"});
    for (const auto& [name, type, shape, missing] : datasets)
      layout.large.push_back({name, axes, type, {}, marker_of(type, missing)});
    layout.large.front().attributes = input().description().meaning();
    return layout;
  }

  /// A line for each index of the first axis: its values, and then their indices.
  io::CsvTable table() const override {
    Array::Description array = input().description();
    if (!input().has_names()) array.column_names.clear();
    const int64_t width = strides_of(array.shape).front();
    io::CsvTable table{array.shape.front()};
    for (int64_t dataset = 0; dataset < datasets_; ++dataset) {
      for (int64_t column = 0; column < width; ++column)
        table.header.push_back((dataset == 0 ? "" : "index_") + name_column(array, 0, column));
      table.fields.push_back({.dataset = static_cast<size_t>(dataset), .width = width});
    }
    return table;
  }

  int64_t datasets_;
};

void run_sort(Invocation& invocation) {
  const SortOptions options{invocation.arguments().has("descending"), invocation.arguments().has("indices")};
  const ColumnsInput input = ColumnsInput::open(invocation, "sort", {.tells_positions = options.indices});
  const Array::Description& array = input.description();
  const int64_t cells = volume(array.shape);
  const int64_t datasets = options.indices ? 2 : 1;
  if (!invocation.is_dry_run()) invocation.output().expect_values(datasets * cells);
  const ElementType type = array.packing ? type_of<double> : array.type;
  invocation.output().expect_bytes(
      static_cast<double>(cells * (type.bytes + (datasets - 1) * int64_t{sizeof(int64_t)})));

  ColumnSources sources(input, invocation.team());
  SortOutput output(invocation, input, datasets);
  if (!invocation.run_job([&] { sort(invocation.context(), sources.values, options, &output); },
                          [&] { return input.describe(); }))
    return;
  output.close();
  invocation.logger().notice(
      fmt::format("sorted {} of {}", counted(input.columns(), "column"), counted(input.rows(), "row")));
  invocation.finish({{"columns", input.columns()}, {"rows", input.rows()}});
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
          run_sort,
          array_extensions};
}

}  // namespace rankwise::cli
