#include "src/cli/columns_input.hpp"

#include "src/cli/axis_choice.hpp"
#include "src/cli/common_options.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/writing/carried_axes.hpp"
#include "src/io/writing/results.hpp"

namespace rankwise::cli {
namespace {

using Description = Array::Description;

std::vector<io::RowTest> read_tests(const Arguments& arguments) {
  std::vector<io::RowTest> tests;
  for (const std::string& text : arguments.texts("where")) {
    const std::optional<io::RowTest> test = io::parse_test(text);
    if (!test)
      throw wrong_usage(
          "--where takes one NAME OP VALUE, such as 'fare>0', with an OP of < <= > >= == or !=, not '{}'; "
          "repeat it for 'and'",
          text);
    tests.push_back(*test);
  }
  return tests;
}

/// Values that any rank can read go with keys that ranks have shared out, and whose texts they have spread.
void follow_shards_of_keys(ColumnsInput& input) {
  for (const io::KeyArray& key : input.keys) {
    Description values = input.description();
    if (!key.texts || !key.texts->is_spread() || input.axis != 0 || !values.shards.empty()) continue;
    values.shards = key.array->description().shards;
    input.array = io::redescribed(std::move(input.array), std::move(values));
  }
}

/// For `--rows`, before the `axes` become one.
void cut_rows(ColumnsInput& input, const Axes& axes, const RowChoice& choice, bool tells_positions) {
  const int64_t row_axis = input.description().row_axis;
  const Range rows = choice.within(input.description());
  input.array = io::sliced(std::move(input.array), row_axis, rows);
  for (io::OpenCondition& condition : input.conditions) {
    ArrayPointer& tested = condition.tested.array;
    if (tested->description().shape[row_axis] > 1) tested = io::sliced(std::move(tested), row_axis, rows);
  }
  const auto among = std::ranges::find(axes, row_axis);
  if (among == axes.end()) return;
  if (tells_positions && row_axis != std::ranges::min(axes))
    throw bad_input("{}: with --rows, positions over several axes need the rows to be the first of them",
                    input.description().label);
  for (io::KeyArray& key : input.keys)
    key.array = io::sliced(std::move(key.array), among - axes.begin(), rows);
}

}  // namespace

ColumnsInput ColumnsInput::open(const Invocation& invocation, const std::string& command, Use use) {
  const Arguments& arguments = invocation.arguments();
  const Logger& logger = invocation.logger();
  const std::string operand = only_operand(arguments, command);
  const auto row_choice = RowChoice::read(arguments);
  io::ReadOptions options = read_options(invocation);
  options.spreads_key_texts = options.reads_calendar_keys = options.uses_only_named_columns = true;
  options.rounds_integers = command == "percentile";
  options.counts_texts = use.takes_text;
  options.tests = read_tests(arguments);
  options.date_format = arguments.text("date-format").value_or("");
  if (arguments.text("axis").value_or("all") == "all")
    options.of_values = options.of_keys = io::Holding::own_rows;
  const auto phase = invocation.world().timings().during(Phase::read);
  const io::Source source = invocation.input(operand);
  ColumnsInput input{};
  if (arguments.has("by")) input.keys = open_named(invocation, "by", source, options);
  input.array = io::open_array(source, options, logger);
  if (volume(input.description().shape) == 0)
    throw bad_input("{} holds no values", input.description().label);
  if (input.description().shape.empty()) input.array = io::flattened(std::move(input.array));
  input.conditions = io::open_conditions(source, options, logger);

  const Axes axes = choose_axes(invocation, input.description(), input.keys, options);
  input.axis = std::ranges::min(axes);
  input.drops_rows = !input.description().column_names.empty() && axes == Axes{0};
  for (io::OpenCondition& condition : input.drops_rows ? std::span<io::OpenCondition>() : input.conditions)
    condition.tested = {on_axes_of(input.description(), std::move(condition.tested), axes, options, logger)};
  if (row_choice) cut_rows(input, axes, *row_choice, use.tells_positions);

  input.array = with_one_axis_of(std::move(input.array), axes);
  for (io::KeyArray& key : input.keys) key.array = as_one_axis(std::move(key.array), axes);
  for (io::OpenCondition& condition : input.conditions)
    condition.tested.array = with_one_axis_of(std::move(condition.tested.array), axes);
  follow_shards_of_keys(input);
  return input;
}

std::vector<std::pair<std::string, int64_t>> ColumnsInput::carry_axes(
    io::FileLayout& layout, const std::vector<std::string>& taken) const {
  Description input = description();

  if (has_names()) {
    layout.small.push_back({"column", "column", input.column_names});
    if (input.axes.front().name == "column") input.axes.front().name.clear();
  }
  return io::carry_axes(input, layout, taken, axis);
}

std::string ColumnsInput::describe() const {
  return fmt::format("input: {}, {}, along axis {} of {}\n", description().label, description().type.name(),
                     axis, list_axes(description()));
}

ColumnSources::ColumnSources(const ColumnsInput& input, const io::ReadTeam& team)
    : values(*input.array, team, input.axis) {
  for (const auto& [own, comparison, value, last] : input.conditions) {
    io::ArraySource& source = tested.emplace_back(*own.array, team, input.axis);
    (input.drops_rows ? filter.where : filter.mask).push_back({source, comparison, value, last});
  }
  for (const io::KeyArray& key : input.keys) {
    if (key.holds_seconds) calendar[keys.size()] = {*key.part};
    Names& names = keys.emplace_back(*key.array, team).names;
    names.column = [&key](int64_t /*column*/) { return key.array->description().name; };
    names.value = [&key](const void* element) {
      std::string number;
      io::append_element(number, static_cast<const std::byte*>(element),
                         key.array->description().key_format());
      return key.texts ? key.texts->spelt(std::stoll(number)) : number;
    };
  }
}

}  // namespace rankwise::cli
