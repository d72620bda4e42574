#include "src/cli/percentile_output.hpp"

#include <numeric>

#include "src/io/writing/csv.hpp"

namespace rankwise::cli {

using percentile::count_dataset;
using percentile::percentiles_dataset;

PercentileOutput::PercentileOutput(const JobContext& context, io::Output& output, const ColumnsInput& input,
                                   std::vector<double> percents, Keys* keys)
    : input_(input),
      percents_(std::move(percents)),
      keys_(keys),
      results_(context.world, output, plan_file(output)) {
  if (keys != nullptr) keys->write(results_);
}

io::FileLayout PercentileOutput::plan_file(const io::Output& output) const {
  std::vector<std::string> taken = keys_ != nullptr ? keys_->taken_names() : std::vector<std::string>();
  taken.insert(taken.end(), {"percent", "percentiles", "count"});
  io::FileLayout layout{{{"percent", "percent", percents_}}};
  auto others = without_axis(input_.carry_axes(layout, taken), input_.along.axis);
  if (keys_ != nullptr) others.insert(others.begin(), {Keys::dimension, keys_->groups()});
  layout.large = {{"percentiles", with_axis(others, 0, {"percent", std::ssize(percents_)}), type_of<double>,
                   input_.description().meaning()},
                  {"count", others, type_of<int64_t>}};
  if (keys_ != nullptr) keys_->add_to(layout);

  const int64_t values = volume(layout.large[count_dataset].shape()) * (std::ssize(percents_) + 1);
  output.expect_values(values);
  output.expect_bytes(static_cast<double>(values) * sizeof(double));
  return layout;
}

void PercentileOutput::write(size_t dataset, const Box& box, const std::byte* values) {
  const auto* const counts = reinterpret_cast<const int64_t*>(values);
  if (dataset == count_dataset) counted_ = std::reduce(counts, counts + volume(box), counted_);
  results_.write(dataset, box, values);
}

int64_t PercentileOutput::count_missing(World& world) const {
  const std::vector<int64_t> of_rank = world.all_gather(counted_);
  const int64_t rows = input_.along.rows() - (keys_ != nullptr ? keys_->rows_without_key() : 0);
  return rows * input_.along.columns() - std::reduce(of_rank.begin(), of_rank.end());
}

void PercentileOutput::print_table() {
  std::vector<std::string> line = keys_ != nullptr ? keys_->csv_header() : std::vector<std::string>();
  line.insert(line.end(), {"column", "count"});
  for (const double percent : percents_) line.push_back('p' + io::csv_cell(percent));
  results_.print_line(line);
  const int64_t columns = input_.along.columns();
  const int64_t cells = columns * (keys_ != nullptr ? keys_->groups() : 1);
  for (int64_t cell = 0; cell < cells; ++cell) {
    line = keys_ != nullptr ? keys_->csv_cells(results_, cell / columns) : std::vector<std::string>();
    line.push_back(io::csv_cell(name_column(input_.description(), input_.along.axis, cell % columns)));
    line.push_back(results_.csv_cell(count_dataset, cell));
    for (int64_t index = 0; index < std::ssize(percents_); ++index)
      line.push_back(results_.csv_cell(percentiles_dataset, index * cells + cell));
    results_.print_line(line);
  }
}

}  // namespace rankwise::cli
