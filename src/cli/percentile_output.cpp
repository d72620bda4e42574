#include "src/cli/percentile_output.hpp"

#include <numeric>

#include "src/io/writing/csv.hpp"

namespace rankwise::cli {
namespace {

constexpr size_t percentiles_dataset = 0;
constexpr size_t count_dataset = 1;

}  // namespace

io::FileLayout PercentileOutput::layout_of(const std::vector<Dataset>& datasets) const {
  std::vector<std::string> taken = keys().taken_names();
  taken.insert(taken.end(), {"percent", "percentiles", "count"});
  io::FileLayout layout{{{"percent", "percent", percents_}}};
  const auto others = keys().with_group_axis(without_axis(input().carry_axes(layout, taken), input().axis));
  layout.large = {{"percentiles", with_axis(others, 0, {"percent", std::ssize(percents_)}), type_of<double>,
                   input().description().meaning()},
                  {"count", others, type_of<int64_t>}};
  const int64_t values = volume(datasets[percentiles_dataset].shape) + volume(datasets[count_dataset].shape);
  output().expect_values(values);
  output().expect_bytes(static_cast<double>(values) * sizeof(double));
  return layout;
}

void PercentileOutput::write(const std::string& dataset, Indices start, Indices count, const void* values) {
  const auto* const counts = static_cast<const int64_t*>(values);
  if (dataset == "count") own_count_ = std::reduce(counts, counts + volume(box_at(start, count)), own_count_);
  ColumnsOutput::write(dataset, start, count, values);
}

io::CsvTable PercentileOutput::table() const {
  io::CsvTable table = table_of_columns();
  table.add("count", {count_dataset});
  for (int64_t index = 0; index < std::ssize(percents_); ++index)
    table.add('p' + io::csv_cell(percents_[index]), {percentiles_dataset, index * table.lines});
  return table;
}

}  // namespace rankwise::cli
