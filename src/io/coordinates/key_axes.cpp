#include "src/io/coordinates/key_axes.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "kernels/runtime/error.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/coordinates/coordinates.hpp"
#include "src/io/coordinates/curved_grids.hpp"

namespace rankwise::io {
namespace {

using Description = Array::Description;
using Axes = std::vector<int64_t>;

constexpr int64_t unnamed = -1;

std::string describe_shape(const Description& array) {
  std::vector<std::string> axes;
  for (size_t axis = 0; axis < array.shape.size(); ++axis) {
    const std::string& name = array.axes[axis].name;
    axes.push_back(fmt::format("{}{}{}", name, name.empty() ? "" : " ", array.shape[axis]));
  }
  return fmt::format("{} ({})", array.label, fmt::join(axes, " x "));
}

Role role_along(const Axis& axis) {
  return axis.coordinate ? role_of(axis.name, axis.coordinate->attributes) : Role::none;
}

/// For each axis of `key`, that of `values` with the same name, or else the same role, if there is one.
Axes namesakes(const Description& values, const Description& key) {
  Axes axes(key.axes.size(), unnamed);
  const auto pair_up = [&](auto are_alike) {
    for (size_t own = 0; own < axes.size(); ++own) {
      for (int64_t other = 0; other < std::ssize(values.axes) && axes[own] == unnamed; ++other) {
        if (are_alike(key.axes[own], values.axes[other]) && std::ranges::count(axes, other) == 0)
          axes[own] = other;
      }
    }
  };
  pair_up([](const Axis& a, const Axis& b) { return !a.name.empty() && a.name == b.name; });
  pair_up([](const Axis& a, const Axis& b) {
    return role_along(a) != Role::none && role_along(a) == role_along(b);
  });
  return axes;
}

/// Those of length 1 that the values do not have as well, unless the key fits an end of the values as it is.
ArrayPointer without_spare_axes(ArrayPointer key, const Description& values) {
  const Shape shape = key->description().shape;
  const Axes named = namesakes(values, key->description());
  if (std::ranges::count(named, unnamed) == std::ssize(named) && shape.size() <= values.shape.size() &&
      (std::equal(shape.begin(), shape.end(), values.shape.begin()) ||
       std::equal(shape.rbegin(), shape.rend(), values.shape.rbegin())))
    return key;
  for (int64_t axis = std::ssize(shape) - 1; axis >= 0 && key->description().shape.size() > 1; --axis) {
    if (shape[axis] != 1 || (named[axis] != unnamed && values.shape[named[axis]] == 1)) continue;
    Axes order(key->description().shape.size());
    std::iota(order.begin(), order.end(), 0);
    std::rotate(order.begin() + axis, order.begin() + axis + 1, order.end());
    key = without_last_axis(permuted(std::move(key), order));
  }
  return key;
}

/// None if the coordinates differ.
std::optional<Axes> places_along(const Axis& own, const Axis& theirs) {
  if (!own.coordinate || !theirs.coordinate) return Axes();
  const Role role = role_along(theirs) != Role::none ? role_along(theirs) : role_along(own);
  if (are_same_points(*theirs.coordinate, *own.coordinate, role)) return Axes();
  return places_among(*theirs.coordinate, *own.coordinate, role);
}

/// `axes` are those of the values for each of the key's.
ArrayPointer on_points_of(const Description& values, ArrayPointer key, const Axes& axes) {
  key = on_curved_grid_of(values, std::move(key), axes);
  const Shape shape = key->description().shape;
  for (int64_t axis = 0; axis < std::ssize(axes); ++axis) {
    if (shape[axis] > 1 || shape.size() == 1 || values.shape[axes[axis]] > 1)
      key = aligned(std::move(key), axis, values, values.axes[axes[axis]]);
  }
  return key;
}

}  // namespace

ArrayPointer aligned(ArrayPointer key, int64_t axis, const Description& values, const Axis& theirs) {
  const Description& own = key->description();
  std::optional<Axes> places = places_along(own.axes[axis], theirs);
  if (places) return places->empty() ? std::move(key) : taken(std::move(key), axis, std::move(*places));
  const bool is_as_long = theirs.coordinate && length(theirs.coordinate->values) == own.shape[axis];
  throw bad_input("{} of {} does not have each point of {} of {} once; bring both to the same coordinates{}",
                  own.axes[axis].name, own.label, theirs.name, values.label,
                  is_as_long ? ", or give --pair position to pair them as they are stored" : "");
}

Axes match_axes(const Description& values, std::vector<KeyArray>& keys, std::optional<int64_t> first_axis,
                bool by_position, const Logger& logger) {
  for (KeyArray& key : keys) key.array = without_spare_axes(std::move(key.array), values);
  const Description first = keys.front().array->description();
  const Axes named = namesakes(values, first);
  const auto agree = [](int64_t a, int64_t b) { return a == unnamed || b == unnamed || a == b; };
  for (const KeyArray& key : keys) {
    const Description& other = key.array->description();
    if (other.shape != first.shape || !std::ranges::equal(namesakes(values, other), named, agree))
      throw bad_input("keys must have the same axes, and {} and {} do not", describe_shape(first),
                      describe_shape(other));
  }
  const auto from = [&](int64_t axis) {
    Axes axes(first.shape.size());
    std::iota(axes.begin(), axes.end(), axis);
    return axes;
  };
  const auto fits = [&](const Axes& axes) {
    for (size_t own = 0; own < axes.size(); ++own) {
      if (axes[own] < 0 || axes[own] >= std::ssize(values.shape)) return false;
      // With coordinates, the keys may cover more than the values do.
      const bool has_points = !by_position && axes[own] == named[own] && first.axes[own].coordinate &&
                              values.axes[axes[own]].coordinate;
      if (has_points ? first.shape[own] < values.shape[axes[own]]
                     : first.shape[own] != values.shape[axes[own]])
        return false;
    }
    return !axes.empty() && (first_axis || std::ranges::equal(axes, named, agree));
  };
  const std::vector<Axes> choices =
      first_axis ? std::vector<Axes>{from(*first_axis)}
                 : std::vector{named, from(0), from(std::ssize(values.shape) - std::ssize(first.shape))};
  const auto found = std::ranges::find_if(choices, fits);
  if (found == choices.end())
    throw bad_input("the keys {} fit no axes of the values {}", describe_shape(first),
                    describe_shape(values));
  for (KeyArray& key : keys) {
    const Array* const stored = key.array.get();
    if (!by_position) key.array = on_points_of(values, std::move(key.array), *found);
    const Description& own = key.array->description();
    if (!std::ranges::equal(own.shape, *found, {}, {}, [&](int64_t axis) { return values.shape[axis]; }))
      throw bad_input("the keys {} fit no axes of the values {}", describe_shape(own),
                      describe_shape(values));
    if (key.array.get() != stored)
      logger.notice(fmt::format("{} is matched with the values by its coordinates", own.label));
  }
  if (*found != named && found->size() < values.shape.size()) {
    logger.notice(fmt::format("the keys {} go with {} {} of {}", describe_shape(first),
                              found->size() > 1 ? "axes" : "axis", fmt::join(*found, " and "),
                              describe_shape(values)));
  }
  return *found;
}

}  // namespace rankwise::io
