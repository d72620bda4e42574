#include "src/cli/percentile_output.hpp"

#include <numeric>

#include "src/io/arrays/missing_cells.hpp"
#include "src/io/writing/csv.hpp"

namespace rankwise::cli {
namespace {

constexpr size_t percentiles_dataset = 0;
constexpr size_t count_dataset = 1;

}  // namespace

PercentileOutput::PercentileOutput(const Context& context, io::Output& output, const ColumnsInput& input,
                                   std::vector<double> percents, Nan nan, Keys* keys)
    : context_(context),
      input_(input),
      percents_(std::move(percents)),
      nan_(nan),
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

void PercentileOutput::take(const Box& slab, Range groups, const std::vector<int64_t>& rows,
                            const percentile::Percentiles::Answer& answer) {
  const int64_t percents = std::ssize(percents_);
  const int64_t cells = answer.counts.size();
  context_.stream().synchronize();
  const auto phase = context_.during(context_.device.is_gpu() ? Phase::transfer : Phase::write);
  const std::vector<int64_t> counts = context_.stream().download(answer.counts);
  std::vector<double> values = context_.stream().download(Span(answer.values.address(), percents * cells));
  for (int64_t cell = 0, width = volume(slab); cell < cells; ++cell) {
    const int64_t missing = rows[cell / width] - counts[cell];
    missing_ += missing;
    if (missing == 0 || nan_ == Nan::skip) continue;
    if (nan_ == Nan::error) throw name_missing_value(slab, cell % width);
    for (int64_t index = 0; index < percents; ++index)
      values[index * cells + cell] = std::numeric_limits<double>::quiet_NaN();
  }
  const Box box = keys_ != nullptr ? with_axis(slab, 0, groups) : slab;
  results_.write(count_dataset, box, reinterpret_cast<const std::byte*>(counts.data()));
  results_.write(percentiles_dataset, with_axis(box, 0, {0, percents}),
                 reinterpret_cast<const std::byte*>(values.data()));
}

Refusal PercentileOutput::name_missing_value(const Box& slab, int64_t column) const {
  const AxisLayout& along = input_.along;
  Box only;
  for (const int64_t index : cell_at(slab, column)) only.push_back({index, index + 1});
  const io::MissingCells missing =
      io::find_missing(*input_.array, along.box(only, {0, along.rows()}), context_.stream().threads());
  const Array::Description& array = input_.description();
  return bad_input("{}: column {} lacks {}, first in row {} counting from 0, and --nan is 'error'",
                   array.label, name_column(array, along.axis, offset_in(whole(along.other_axes()), only)),
                   counted(missing.count, "value"), array.axes[along.axis].first + missing.first[along.axis]);
}

int64_t PercentileOutput::close() {
  results_.close([&] { print_table(); });
  const std::vector<int64_t> of_rank = context_.world.all_gather(missing_);
  return std::accumulate(of_rank.begin(), of_rank.end(), int64_t{0});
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
