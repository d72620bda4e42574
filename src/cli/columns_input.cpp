#include "src/cli/columns_input.hpp"

#include "kernels/primitives/missing.hpp"
#include "src/cli/axis_choice.hpp"
#include "src/cli/common_options.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/coordinates/latitudes.hpp"
#include "src/io/coordinates/periods.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/sources/source_kind.hpp"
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

/// Those that have the axes of the values, or in a table that of the rows.
std::vector<ArrayPointer*> arrays_beside(ColumnsInput& input) {
  std::vector<ArrayPointer*> arrays;
  for (io::OpenCondition& condition : input.conditions) arrays.push_back(&condition.tested.array);
  if (input.weights) arrays.push_back(&input.weights);
  return arrays;
}

/// A table's `--time` is a filter on its times.
void add_tests_of_period(const Arguments& arguments, const io::Source& source, const Period& period,
                         io::ReadOptions& options) {
  constexpr Calendar calendar = Calendar::proleptic_gregorian;
  std::optional<io::PartName> key;
  for (const std::string& item : io::split_list(arguments.text("by").value_or("")))
    key = key ? key : io::PartName::parse(item);
  const std::string name = key ? key->name : io::name_of_times(source, options);
  if (period.first)
    options.tests.push_back(
        {name, Comparison::greater_equal, describe(date_of(calendar, day_from(calendar, *period.first)))});
  if (period.last)
    options.tests.push_back(
        {name, Comparison::less_equal, describe(date_of(calendar, day_up_to(calendar, *period.last)))});
}

/// Collective. `ends` are the conditions of those tests.
void require_row_within(const Invocation& invocation, const std::string& label,
                        std::span<const io::OpenCondition> ends) {
  constexpr int64_t rows_at_once = 1 << 20;
  if (ends.empty()) return;
  const auto is_within = [&](int64_t second) {
    return !is_missing(second) && std::ranges::all_of(ends, [&](const io::OpenCondition& end) {
      return end.comparison == Comparison::greater_equal ? second >= end.value : second <= end.last;
    });
  };
  Array& times = *ends.front().tested.array;
  World& world = invocation.world();
  const std::vector<Range>& shards = times.description().shards;
  const Range own = shards.empty() ? Range{0, times.description().shape.front()} : shards[world.rank()];
  const bool has_one = std::ranges::any_of(own.pieces(rows_at_once), [&](Range rows) {
    return std::ranges::any_of(read_values<int64_t>(times, {rows}, 1), is_within);
  });
  if (std::ranges::max(world.all_gather(has_one ? 1 : 0)) == 0)
    throw bad_input("{} has no row within --time", label);
}

/// For an array's `--time`, before the others are matched with the values. One without dates of its own goes
/// by position.
void cut_to_period(ColumnsInput& input, const Period& period) {
  const Description all = input.description();
  input.array = io::within_period(std::move(input.array), period);
  const int64_t time = io::axis_of_dates(all).value_or(0);
  const Range steps = Range{0, input.description().shape[time]}.shifted(input.description().axes[time].first -
                                                                        all.axes[time].first);
  std::vector<ArrayPointer*> others = arrays_beside(input);
  for (io::KeyArray& key : input.keys) others.push_back(&key.array);
  for (ArrayPointer* const other : others) {
    const Description& own = (*other)->description();
    const int64_t axis = own.shape.size() == all.shape.size() ? time : 0;
    if (io::axis_of_dates(own) && volume(own.shape) > 0 &&
        own.shape[io::axis_of_dates(own).value_or(0)] > 1) {
      *other = io::within_period(std::move(*other), period);
    } else if (!own.shape.empty() && own.shape[axis] == all.shape[time] &&
               (own.axes[axis].name == all.axes[time].name ||
                (own.axes[axis].name.empty() &&
                 (axis == time || std::ranges::count(all.shape, own.shape[axis]) == 1)))) {
      *other = io::sliced(std::move(*other), axis, steps);
    }
  }
}

ArrayPointer open_weights(const Invocation& invocation, const io::Source& source, io::ReadOptions& options) {
  const io::KeyType of_keys = std::exchange(options.key_type, io::KeyType::numbers);
  std::vector<io::KeyArray> named = open_named(invocation, "weights", source, options);
  options.key_type = of_keys;
  if (named.size() > 1)
    throw bad_input("--weights takes one column or dataset, and this names {}; select one", named.size());
  if (named.front().texts || named.front().part)
    throw bad_input("{} holds text or dates, and weights are numbers; see --missing",
                    named.front().array->description().label);
  return std::move(named.front().array);
}

void require_one_column_of_times(const std::vector<io::KeyArray>& keys) {
  const auto times_of = [](const io::KeyArray& key) {
    return key.array->description().name.substr(0, key.array->description().name.rfind('.'));
  };
  for (const io::KeyArray& key : keys) {
    if (!key.part || times_of(key) != times_of(keys.front()))
      throw wrong_usage(
          "--by takes only parts of the same times here, such as time.year,time.month, and not {}",
          key.array->description().name);
  }
}

/// For `--rows`, before the `axes` become one.
void cut_rows(ColumnsInput& input, const Axes& axes, const RowChoice& choice) {
  const int64_t row_axis = input.description().row_axis;
  const Range rows = choice.within(input.description());
  input.array = io::sliced(std::move(input.array), row_axis, rows);
  for (ArrayPointer* const other : arrays_beside(input)) {
    if ((*other)->description().shape[row_axis] > 1) *other = io::sliced(std::move(*other), row_axis, rows);
  }
  const auto among = std::ranges::find(axes, row_axis);
  if (among == axes.end()) return;
  for (io::KeyArray& key : input.keys)
    key.array = io::sliced(std::move(key.array), among - axes.begin(), rows);
}

io::ReadOptions options_for_columns(const Invocation& invocation, const std::string& command,
                                    ColumnsInput::Use use) {
  const Arguments& arguments = invocation.arguments();
  io::ReadOptions options = read_options(invocation);
  options.spreads_key_texts = options.reads_calendar_keys = options.uses_only_named_columns = true;
  options.rounds_integers = command == "percentile" || command == "exceed";
  options.counts_texts = use.takes_text;
  options.tests = read_tests(arguments);
  options.date_format = arguments.text("date-format").value_or("");
  options.stacks_files = arguments.choice<bool>("across", {{"files", true}}).has_value();
  options.period = read_period(arguments, "time");
  if (arguments.has("weights")) options.foreseen = {arguments.text("weights").value_or("")};
  if (arguments.text("axis").value_or("all") == "all")
    options.of_values = options.of_keys = io::Holding::own_rows;
  return options;
}

/// Opens the values and all that goes with them, and cuts them to `--time`.
ColumnsInput open_parts(const Invocation& invocation, const io::Source& source, io::ReadOptions& options,
                        ColumnsInput::Use use) {
  const Arguments& arguments = invocation.arguments();
  const bool is_table = io::is_table(io::kind_of(source));
  const size_t given_tests = options.tests.size();
  if (options.period && is_table) add_tests_of_period(arguments, source, *options.period, options);
  if (options.period && !is_table && !options.stacks_files && arguments.has("rows"))
    throw wrong_usage("--time and --rows both choose the steps; give one of them");
  // Several keys cost about as much as parsing them, and so much text takes a thread as long as CUDA's start.
  constexpr uintmax_t long_text_bytes = 32 << 20;
  if (io::kind_of(source) == io::SourceKind::text &&
      io::split_list(arguments.text("by").value_or("")).size() > 1)
    invocation.expect_heavy_work_on(source, long_text_bytes * options.team.workers);
  ColumnsInput input{};
  if (arguments.has("by") || use.needs_times) {
    options.keeps_seconds = use.needs_times;
    input.keys =
        open_named(invocation, "by", source, options,
                   arguments.has("by") ? "" : io::as_listed(io::name_of_times(source, options) + ".year"));
    options.keeps_seconds = false;
  }
  if (use.needs_times) require_one_column_of_times(input.keys);
  const bool weighs_by_latitude = arguments.text("weights") == "coslat";
  if (arguments.has("weights") && !weighs_by_latitude)
    input.weights = open_weights(invocation, source, options);
  input.array = io::open_array(source, options, invocation.logger());
  if (volume(input.description().shape) == 0)
    throw bad_input("{} holds no values", input.description().label);
  if (input.description().shape.empty()) input.array = io::flattened(std::move(input.array));
  if (weighs_by_latitude) input.weights = io::cosines_of_latitude(input.description());
  input.conditions = io::open_conditions(source, options, invocation.logger());
  // Row groups that --where rules out have no times.
  if (given_tests == 0 || io::kind_of(source) != io::SourceKind::arrow)
    require_row_within(invocation, source.path, std::span(input.conditions).subspan(given_tests));
  if (options.period && !is_table) cut_to_period(input, *options.period);
  return input;
}

}  // namespace

ColumnsInput ColumnsInput::open(const Invocation& invocation, const std::string& command, Use use) {
  const Logger& logger = invocation.logger();
  const std::string operand = only_operand(invocation.arguments(), command);
  const auto row_choice = RowChoice::read(invocation.arguments());
  io::ReadOptions options = options_for_columns(invocation, command, use);
  const auto phase = invocation.world().timings().during(Phase::read);
  ColumnsInput input = open_parts(invocation, invocation.input(operand), options, use);

  const Axes axes = choose_axes(invocation, input.description(), input.keys, options);
  input.axis = std::ranges::min(axes);
  input.drops_rows = !input.description().column_names.empty() && axes == Axes{0};
  input.spans_latitudes = std::ranges::any_of(io::axes_of_latitude(input.description()), [&](int64_t each) {
    return input.description().shape[each] > 1 && std::ranges::count(axes, each) > 0;
  });
  for (ArrayPointer* const other : arrays_beside(input)) {
    if (!input.drops_rows || other == &input.weights)
      *other = on_axes_of(input.description(), {std::move(*other)}, axes, options, logger);
  }
  if (row_choice) cut_rows(input, axes, *row_choice);
  for (const int64_t each : axes) {
    const bool is_cut = (row_choice && each == input.description().row_axis) ||
                        (options.period && each == io::axis_of_dates(input.description()));
    if (use.tells_positions && is_cut && each != input.axis)
      throw bad_input(
          "{}: with --rows or --time, positions over several axes need the one that is cut to come before "
          "the others in the file",
          input.description().label);
  }

  input.array = with_one_axis_of(std::move(input.array), axes);
  for (io::KeyArray& key : input.keys) key.array = as_one_axis(std::move(key.array), axes);
  for (ArrayPointer* const other : arrays_beside(input)) *other = with_one_axis_of(std::move(*other), axes);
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
  if (input.weights) weights = tested.emplace_back(*input.weights, team, input.axis);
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
