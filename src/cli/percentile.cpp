#include <nlohmann/json.hpp>
#include <numeric>

#include "src/cli/columns_input.hpp"
#include "src/cli/command.hpp"
#include "src/io/csv.hpp"
#include "src/io/ferry.hpp"
#include "src/io/missing_cells.hpp"
#include "src/io/numbers.hpp"
#include "src/io/results.hpp"
#include "src/percentile/percentiles.hpp"

namespace rankwise::cli {
namespace {

using percentile::Method;

enum class Nan { skip, propagate, error };

constexpr size_t percentiles_dataset = 0;
constexpr size_t count_dataset = 1;

std::vector<double> read_percents(const Arguments& arguments) {
  const std::vector<std::string> items = io::split_list(arguments.text("percent").value_or(""));
  if (items.empty()) throw wrong_usage("percentile needs -p with a list of percents, such as -p 5,50,95");
  std::vector<double> percents;
  for (const std::string& item : items) {
    const double percent = io::parse_real(item).value_or(-1);
    if (!(percent >= 0 && percent <= 100))
      throw wrong_usage("-p takes numbers from 0 to 100, not '{}'", item);
    percents.push_back(std::fabs(percent));
  }
  return percents;
}

Method read_method(const Arguments& arguments) {
  return arguments
      .choice<Method>("method", {{"inverted_cdf", Method::inverted_cdf},
                                 {"averaged_inverted_cdf", Method::averaged_inverted_cdf},
                                 {"closest_observation", Method::closest_observation},
                                 {"interpolated_inverted_cdf", Method::interpolated_inverted_cdf},
                                 {"hazen", Method::hazen},
                                 {"weibull", Method::weibull},
                                 {"linear", Method::linear},
                                 {"median_unbiased", Method::median_unbiased},
                                 {"normal_unbiased", Method::normal_unbiased},
                                 {"lower", Method::lower},
                                 {"higher", Method::higher},
                                 {"midpoint", Method::midpoint},
                                 {"nearest", Method::nearest}})
      .value_or(Method::linear);
}

io::FileLayout layout_of(const ColumnsInput& input, const std::vector<double>& percents) {
  io::FileLayout layout{{{"percent", "percent", percents}}};
  io::Array::Description rest = input.description();
  rest.axes[input.along.axis].coordinate.reset();
  if (input.has_names()) {
    layout.small.push_back({"column", "column", rest.column_names});
    if (rest.axes.front().name == "column") rest.axes.front().name.clear();
  }
  const auto others =
      io::without_axis(io::carry_axes(rest, layout, {"percent", "percentiles", "count"}), input.along.axis);
  layout.large = {{"percentiles", io::with_axis(others, 0, {"percent", std::ssize(percents)}),
                   type_of<double>, rest.meaning()},
                  {"count", others, type_of<int64_t>}};
  return layout;
}

/// `offset` counts the columns of `slab`.
Refusal name_missing_value(const ColumnsInput& input, const io::Box& slab, int64_t offset, int threads) {
  const percentile::Along& along = input.along;
  io::Box column;
  for (const int64_t index : io::cell_at(slab, offset)) column.push_back({index, index + 1});
  const io::MissingCells missing =
      io::find_missing(*input.array, along.box(column, {0, along.rows()}), threads);
  const io::Array::Description& array = input.description();
  return bad_input("{}: column {} lacks {}, first in row {} counting from 0, and --nan is 'error'",
                   array.label,
                   name_column(array, along.axis, io::offset_in(io::whole(along.other_axes()), column)),
                   counted(missing.count, "value"), array.axes[along.axis].first + missing.first[along.axis]);
}

void print_table(const ColumnsInput& input, const std::vector<double>& percents, io::Results& results) {
  std::vector<std::string> cells{"column", "count"};
  for (const double percent : percents) cells.push_back('p' + io::csv_cell(percent));
  results.print_line(cells);
  const int64_t columns = input.along.columns();
  for (int64_t column = 0; column < columns; ++column) {
    cells[0] = io::csv_cell(name_column(input.description(), input.along.axis, column));
    cells[1] = results.csv_cell(count_dataset, column);
    for (int64_t index = 0; index < std::ssize(percents); ++index)
      cells[2 + index] = results.csv_cell(percentiles_dataset, index * columns + column);
    results.print_line(cells);
  }
  results.flush();
}

void run(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  percentile::Question question{read_percents(arguments), read_method(arguments)};
  const Nan nan =
      arguments
          .choice<Nan>("nan", {{"skip", Nan::skip}, {"propagate", Nan::propagate}, {"error", Nan::error}})
          .value_or(Nan::skip);
  const ColumnsInput input = ColumnsInput::open(invocation, "percentile");
  const percentile::Along& along = input.along;
  question.least_valid = nan == Nan::propagate ? along.rows() : 0;
  question.packing = input.description().packing.value_or(Packing{});
  const int64_t percents = std::ssize(question.percents);
  const int64_t cells = io::volume(along.shape);
  if (!invocation.is_dry_run()) invocation.output().expect_values((percents + 1) * along.columns());
  invocation.output().expect_bytes(static_cast<double>((percents + 1) * along.columns()) * sizeof(double));

  const auto computing = invocation.world().timings().during(Phase::compute);
  const Context context = invocation.start(percentile::percentile_core_seconds(static_cast<double>(cells)));
  const percentile::Deal deal =
      percentile::plan_percentiles(context, along, input.description().type.bytes, percents);
  if (invocation.is_dry_run()) return invocation.finish_dry_run(input.describe() + deal.describe(along));

  io::Results results(context.world, invocation.output(), layout_of(input, question.percents));
  io::Ferry ferry(context);
  int64_t valid = 0;
  const auto take = [&](const io::Box& slab, const percentile::Percentiles::Answer& answer) {
    const std::vector<int64_t> counts = context.stream().download(answer.counts);
    const auto lacking = std::ranges::find_if(counts, [&](int64_t count) { return count < along.rows(); });
    if (nan == Nan::error && lacking != counts.end())
      throw name_missing_value(input, slab, lacking - counts.begin(), context.stream().threads());
    valid = std::accumulate(counts.begin(), counts.end(), valid);
    results.write(count_dataset, slab, reinterpret_cast<const std::byte*>(counts.data()));
    ferry.store(reinterpret_cast<const std::byte*>(answer.values.address()),
                io::with_axis(slab, 0, {0, percents}), sizeof(double),
                [&](const io::Box& part, const std::byte* values) {
                  results.write(percentiles_dataset, part, values);
                });
  };
  percentile::percentiles_of_array(context, *input.array, along, deal, question, take);
  if (results.close()) print_table(input, question.percents, results);

  const std::vector<int64_t> of_rank = context.world.all_gather(valid);
  const int64_t missing = cells - std::accumulate(of_rank.begin(), of_rank.end(), int64_t{0});
  context.console.notice(fmt::format("{} of {}, {} missing", counted(along.columns(), "column"),
                                     counted(along.rows(), "row"), counted(missing, "value")));
  invocation.finish({{"columns", along.columns()}, {"rows", along.rows()}, {"missing", missing}});
}

}  // namespace

Command percentile_command() {
  const OptionGroup own{"Percentiles",
                        {{"percent,p", "LIST", "from 0 to 100, such as 5,50,95"},
                         axis_option,
                         {"method", "NAME", "one of the 13 of numpy.percentile (default linear)"},
                         {"nan", "WHAT", "skip missing values (default), propagate them, or error"}}};
  return {"percentile",
          "exact percentiles of each column",
          "SOURCE -p LIST",
          source_help,
          "mpirun -n 4 rankwise percentile tas.nc -p 5,50,95 -o climate.nc",
          {own, options_for_arrays()},
          run};
}

}  // namespace rankwise::cli
