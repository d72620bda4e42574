#include "src/cli/axis_choice.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "src/io/arrays/array_views.hpp"
#include "src/io/coordinates/key_axes.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {
namespace {

Axes positions_up_to(size_t count) {
  Axes positions(count);
  std::iota(positions.begin(), positions.end(), 0);
  return positions;
}

/// A negative number counts from the last axis.
int64_t find_axis(const Array::Description& array, const std::string& text) {
  const int64_t count = std::ssize(array.axes);
  if (const auto number = io::parse_integer(text); number && *number >= -count && *number < count)
    return (*number + count) % count;
  const auto named = std::ranges::find(array.axes, text, &Axis::name);
  if (named == array.axes.end() || text.empty())
    throw bad_input("{} has no axis '{}'; its axes are {}", array.label, text, list_axes(array));
  return named - array.axes.begin();
}

Axes find_axes(const Array::Description& array, const std::string& list) {
  if (list == "all") return positions_up_to(array.shape.size());
  const bool is_one_name = std::ranges::count(array.axes, list, &Axis::name) > 0 || list.empty();
  Axes axes;
  for (const std::string& item : is_one_name ? std::vector{list} : io::split_list(list)) {
    if (std::ranges::count(axes, axes.emplace_back(find_axis(array, item))) > 1)
      throw wrong_usage("--axis names axis {} of {} twice", axes.back(), array.label);
  }
  return axes;
}

/// Calendar keys go with their own axes, and are the same all along the `further` ones.
Axes with_further_axes(const Array::Description& values, std::vector<io::KeyArray>& keys, const Axes& own,
                       const Axes& further) {
  Axes all = own;
  std::ranges::copy_if(further, std::back_inserter(all),
                       [&](int64_t axis) { return std::ranges::count(own, axis) == 0; });
  Shape shape;
  for (const int64_t axis : all) shape.push_back(values.shape[axis]);
  for (io::KeyArray& key : keys)
    key.array = io::broadcast(std::move(key.array), shape, positions_up_to(own.size()));
  return all;
}

}  // namespace

std::string list_axes(const Array::Description& array) {
  std::vector<std::string> axes;
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    const std::string& name = array.axes[axis].name;
    axes.push_back(fmt::format("{} ({}{}{})", axis, name, name.empty() ? "" : ", ", array.shape[axis]));
  }
  return fmt::format("{}", fmt::join(axes, ", "));
}

Axes choose_axes(const Invocation& invocation, const Array::Description& values,
                 std::vector<io::KeyArray>& keys, const io::ReadOptions& options) {
  const auto chosen = invocation.arguments().text("axis");
  const Logger& logger = invocation.logger();
  Axes named = chosen ? find_axes(values, *chosen) : Axes();
  if (keys.empty()) {
    if (!chosen && values.shape.size() > 1 && values.column_names.empty() &&
        !values.axes[values.row_axis].name.empty())
      logger.notice(fmt::format("{}: going along axis {}, {}", values.label, values.row_axis,
                                values.axes[values.row_axis].name));
    return chosen ? named : Axes{values.row_axis};
  }
  if (chosen && std::ranges::all_of(keys, [](const io::KeyArray& key) { return key.part.has_value(); }))
    return with_further_axes(values, keys,
                             io::match_axes(values, keys, {}, options.pairs_by_position, logger), named);
  if (chosen == "all" || named.size() > 1)
    throw wrong_usage("--axis {} cannot go with --by, whose keys decide the axes", *chosen);
  return io::match_axes(values, keys, chosen ? std::optional(named.front()) : std::nullopt,
                        options.pairs_by_position, logger);
}

ArrayPointer on_axes_of(const Array::Description& values, io::KeyArray tested, const Axes& reduced,
                        const io::ReadOptions& options, const Logger& logger) {
  std::vector<io::KeyArray> one;
  one.push_back(std::move(tested));
  const Axes own = io::match_axes(values, one, {}, options.pairs_by_position, logger);
  const bool varies_along_rows = std::ranges::find_first_of(own, reduced) != own.end();
  Shape shape(values.shape.size(), 1);
  for (const Axes& axes : {own, varies_along_rows ? reduced : Axes()}) {
    for (const int64_t axis : axes) shape[axis] = values.shape[axis];
  }
  return io::broadcast(std::move(one.front().array), shape, own);
}

ArrayPointer with_one_axis_of(ArrayPointer array, const Axes& axes) {
  const int64_t first = std::ranges::min(axes);
  Axes order = positions_up_to(array->description().shape.size());
  std::stable_partition(order.begin() + first, order.end(),
                        [&](int64_t axis) { return std::ranges::count(axes, axis) > 0; });
  return io::merged(io::permuted(std::move(array), order), {first, first + std::ssize(axes)});
}

ArrayPointer as_one_axis(ArrayPointer key, const Axes& axes) {
  Axes order = positions_up_to(axes.size());
  std::ranges::sort(order, {}, [&](int64_t axis) { return axes[axis]; });
  return io::flattened(io::permuted(std::move(key), order));
}

}  // namespace rankwise::cli
