#include "src/cli/columns_input.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "src/cli/common_options.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/coordinates/key_axes.hpp"
#include "src/io/sources/open_array.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/writing/carried_axes.hpp"
#include "src/io/writing/results.hpp"

namespace rankwise::cli {
namespace {

using Description = Array::Description;

std::vector<int64_t> positions_up_to(size_t count) {
  std::vector<int64_t> positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

std::string list_axes(const Description& array) {
  std::vector<std::string> axes;
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    const std::string& name = array.axes[axis].name;
    axes.push_back(fmt::format("{} ({}{}{})", axis, name, name.empty() ? "" : ", ", array.shape[axis]));
  }
  return fmt::format("{}", fmt::join(axes, ", "));
}

/// A negative number counts from the last axis.
int64_t find_axis(const Description& array, const std::string& text) {
  const int64_t count = std::ssize(array.axes);
  if (const auto number = io::parse_integer(text); number && *number >= -count && *number < count)
    return (*number + count) % count;
  const auto named = std::ranges::find(array.axes, text, &Axis::name);
  if (named == array.axes.end() || text.empty())
    throw bad_input("{} has no axis '{}'; its axes are {}", array.label, text, list_axes(array));
  return named - array.axes.begin();
}

/// The axes of the values that the columns run along. With keys, there is one for each of theirs.
std::vector<int64_t> choose_axes(const Invocation& invocation, const Description& array,
                                 std::vector<io::KeyArray>& keys, const io::ReadOptions& options) {
  const auto chosen = invocation.arguments().text("axis");
  if (!keys.empty()) {
    if (chosen == "all") throw wrong_usage("--axis all cannot go with --by, whose keys decide the axes");
    return io::match_axes(array, keys, chosen ? std::optional(find_axis(array, *chosen)) : std::nullopt,
                          options.pairs_by_position, invocation.logger());
  }
  if (chosen == "all") return positions_up_to(array.shape.size());
  const int64_t axis = chosen ? find_axis(array, *chosen) : array.row_axis;
  if (!chosen && array.shape.size() > 1 && array.column_names.empty() && !array.axes[axis].name.empty())
    invocation.logger().notice(
        fmt::format("{}: going along axis {}, {}", array.label, axis, array.axes[axis].name));
  return {axis};
}

/// Makes one axis of `axes`, where the first of them is, and one of the keys' that go with them.
ColumnsInput line_up(ArrayPointer array, std::vector<io::KeyArray> keys, const std::vector<int64_t>& axes) {
  std::vector<int64_t> key_order = positions_up_to(axes.size());
  std::ranges::sort(key_order, {}, [&](int64_t axis) { return axes[axis]; });
  for (io::KeyArray& key : keys) key.array = io::flattened(io::permuted(std::move(key.array), key_order));

  const int64_t first = std::ranges::min(axes);
  std::vector<int64_t> order = positions_up_to(array->description().shape.size());
  std::stable_partition(order.begin() + first, order.end(),
                        [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  array = io::merged(io::permuted(std::move(array), order), {first, first + std::ssize(axes)});
  // Values that any rank can read go with keys that ranks have shared out, and whose texts they have spread.
  for (const io::KeyArray& key : keys) {
    Description values = array->description();
    if (!key.texts || !key.texts->is_spread() || first != 0 || !values.shards.empty()) continue;
    values.shards = key.array->description().shards;
    array = io::redescribed(std::move(array), std::move(values));
  }
  return {std::move(array), first, std::move(keys)};
}

}  // namespace

ColumnsInput ColumnsInput::open(const Invocation& invocation, const std::string& command,
                                bool tells_positions) {
  const Arguments& arguments = invocation.arguments();
  const std::string operand = only_operand(arguments, command);
  const auto row_choice = RowChoice::read(arguments);
  io::ReadOptions options = read_options(invocation);
  options.spreads_key_texts = true;
  options.rounds_integers = command == "percentile";
  if (arguments.text("axis").value_or("all") == "all")
    options.of_values = options.of_keys = io::Holding::own_rows;
  const auto phase = invocation.world().timings().during(Phase::read);
  const io::Source source = invocation.input(operand);
  std::vector<io::KeyArray> keys =
      arguments.has("by") ? open_named(invocation, "by", source, options) : std::vector<io::KeyArray>();
  ArrayPointer array = io::open_array(source, options, invocation.logger());
  if (volume(array->description().shape) == 0)
    throw bad_input("{} holds no values", array->description().label);
  if (array->description().shape.empty()) array = io::flattened(std::move(array));

  const std::vector<int64_t> axes = choose_axes(invocation, array->description(), keys, options);
  if (!row_choice) return line_up(std::move(array), std::move(keys), axes);

  const int64_t row_axis = array->description().row_axis;
  const Range rows = row_choice->within(array->description());
  array = io::sliced(std::move(array), row_axis, rows);
  if (const auto among = std::ranges::find(axes, row_axis); among != axes.end()) {
    if (tells_positions && row_axis != std::ranges::min(axes))
      throw bad_input("{}: with --rows, positions over several axes need the rows to be the first of them",
                      array->description().label);
    for (io::KeyArray& key : keys) key.array = io::sliced(std::move(key.array), among - axes.begin(), rows);
  }
  return line_up(std::move(array), std::move(keys), axes);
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
  for (const io::KeyArray& key : input.keys) {
    Names& names = keys.emplace_back(*key.array, team).names;
    names.column = [&key](int64_t /*column*/) { return key.array->description().name; };
    names.value = [&key](const void* element) {
      std::string number;
      io::append_element(number, static_cast<const std::byte*>(element),
                         key.array->description().key_format());
      return key.texts ? std::string((*key.texts)[std::stoll(number)]) : number;
    };
  }
}

}  // namespace rankwise::cli
