#include "src/cli/columns_input.hpp"

#include <fmt/format.h>

#include "src/cli/common_options.hpp"
#include "src/io/array_views.hpp"
#include "src/io/numbers.hpp"
#include "src/io/open_array.hpp"

namespace rankwise::cli {
namespace {

using Description = io::Array::Description;

struct RowChoice {
  int64_t begin = 0;
  std::optional<int64_t> end;
};

std::optional<RowChoice> read_rows(const Arguments& arguments) {
  const auto text = arguments.text("rows");
  if (!text) return std::nullopt;
  const auto refusal = [&] {
    return arguments.unsuitable("rows", "A:B with 0 <= A < B, such as 0:100 or 100:");
  };
  const auto end_point = [&](const std::string& number) -> std::optional<int64_t> {
    if (number.empty()) return std::nullopt;
    if (io::parse_integer(number).value_or(-1) < 0) throw refusal();
    return io::parse_integer(number);
  };
  const size_t colon = text->find(':');
  if (colon == std::string::npos) throw refusal();
  const RowChoice choice{end_point(text->substr(0, colon)).value_or(0), end_point(text->substr(colon + 1))};
  if (choice.end && choice.end <= choice.begin) throw refusal();
  return choice;
}

io::ArrayPointer take_rows(io::ArrayPointer array, RowChoice choice) {
  const Description& all = array->description();
  const int64_t present = all.shape[all.row_axis];
  const Range rows{choice.begin, choice.end.value_or(present)};
  if (rows.begin >= present || rows.end > present)
    throw bad_input("{} has {}, and --rows reaches past them", all.label, counted(present, "row"));
  return io::with_rows(std::move(array), rows);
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
  const auto named = std::ranges::find(array.axes, text, &io::Axis::name);
  if (named == array.axes.end() || text.empty())
    throw bad_input("{} has no axis '{}'; its axes are {}", array.label, text, list_axes(array));
  return named - array.axes.begin();
}

}  // namespace

ColumnsInput ColumnsInput::open(const Invocation& invocation, const std::string& command) {
  const Arguments& arguments = invocation.arguments();
  if (arguments.operands().size() != 1)
    throw wrong_usage("{} takes one source, not {}; see --help", command, arguments.operands().size());
  const auto rows = read_rows(arguments);
  const io::ReadOptions options = read_options(arguments);
  const auto phase = invocation.world().timings().during(Phase::read);
  io::ArrayPointer array =
      io::open_array(invocation.input(arguments.operands().front()), options, invocation.console());
  if (io::volume(array->description().shape) == 0)
    throw bad_input("{} holds no values", array->description().label);
  if (array->description().shape.empty()) array = io::flattened(std::move(array));
  if (rows) array = take_rows(std::move(array), *rows);

  const auto chosen = arguments.text("axis");
  if (chosen == "all" && array->description().shape.size() > 1) {
    if (rows && array->description().row_axis != 0 && arguments.has("indices"))
      throw bad_input(
          "{}: its rows are not its first axis, so --indices cannot go with both --rows and --axis all",
          array->description().label);
    array = io::flattened(std::move(array));
  }
  const Description& found = array->description();
  const int64_t axis = chosen && chosen != "all" ? find_axis(found, *chosen) : found.row_axis;
  if (!chosen && found.shape.size() > 1 && found.column_names.empty() && !found.axes[axis].name.empty())
    invocation.console().notice(
        fmt::format("{}: going along axis {}, {}", found.label, axis, found.axes[axis].name));
  return {std::move(array), {found.shape, axis, found.grain}};
}

std::string ColumnsInput::describe() const {
  return fmt::format("input: {}, {}, along axis {} of {}\n", description().label, description().type.name(),
                     along.axis, list_axes(description()));
}

std::string name_column(const Description& array, int64_t axis, int64_t offset) {
  if (!array.column_names.empty() && axis == 0) return array.column_names[offset];
  if (array.shape.size() == 1) return array.name;
  io::Box box = io::whole(array.shape);
  for (size_t index = 0; index < box.size(); ++index)
    box[index] = box[index].shifted(array.axes[index].first);
  const io::Shape cell = io::cell_at(io::without_axis(box, axis), offset);
  if (cell.size() > 1) return fmt::format("[{}]", fmt::join(cell, " "));
  const std::optional<io::Coordinate>& coordinate = array.axes[1 - axis].coordinate;
  const auto* const names = coordinate ? std::get_if<std::vector<std::string>>(&coordinate->values) : nullptr;
  return names != nullptr ? (*names)[offset] : std::to_string(cell.front());
}

OptionGroup options_for_arrays() {
  OptionGroup group = options_for_reading();
  group.options.insert(group.options.begin(),
                       {{"rows", "A:B", "only the rows from A up to, but not including, B"}, ignore_option});
  return group;
}

}  // namespace rankwise::cli
