#include "src/io/key_axes.hpp"

#include <fmt/format.h>

#include <numeric>

#include "kernels/runtime/error.hpp"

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

/// For each axis of `key`, that of `values` with the same name, if there is one.
Axes namesakes(const Description& values, const Description& key) {
  Axes axes(key.axes.size(), unnamed);
  for (size_t own = 0; own < axes.size(); ++own) {
    for (int64_t other = 0; other < std::ssize(values.axes) && axes[own] == unnamed; ++other) {
      if (!key.axes[own].name.empty() && key.axes[own].name == values.axes[other].name &&
          std::ranges::count(axes, other) == 0)
        axes[own] = other;
    }
  }
  return axes;
}

/// Empty for text, and without a coordinate.
std::vector<double> numbers_along(const Axis& axis) {
  if (!axis.coordinate) return {};
  if (const auto* const integers = std::get_if<std::vector<int64_t>>(&axis.coordinate->values))
    return {integers->begin(), integers->end()};
  const auto* const reals = std::get_if<std::vector<double>>(&axis.coordinate->values);
  return reals != nullptr ? *reals : std::vector<double>();
}

void compare_coordinates(const Description& values, const Axis& theirs, const Description& key,
                         const Axis& own, const Console& console) {
  if (!own.coordinate || !theirs.coordinate || own.coordinate->values == theirs.coordinate->values) return;
  const std::vector<double> a = numbers_along(own);
  const std::vector<double> b = numbers_along(theirs);
  if (!a.empty() && !b.empty()) {
    if ((a.back() - a.front()) * (b.back() - b.front()) < 0) {
      throw bad_input("{} of {} runs the other way than {} of {}; save both in one order", own.name,
                      key.label, theirs.name, values.label);
    }
    const auto is_rounded = [](double x, double y) { return std::fabs(x - y) <= 1e-6 * std::fabs(x); };
    if (std::ranges::equal(a, b, is_rounded)) return;
  }
  console.warning(fmt::format("{} of {} has other coordinates than {} of {}; they are paired by position",
                              own.name, key.label, theirs.name, values.label));
}

}  // namespace

bool fits_an_end_of(const Description& values, const Description& key) {
  const Shape& shape = key.shape;
  return std::ranges::any_of(namesakes(values, key), [](int64_t axis) { return axis != unnamed; }) ||
         (shape.size() <= values.shape.size() &&
          (std::equal(shape.begin(), shape.end(), values.shape.begin()) ||
           std::equal(shape.rbegin(), shape.rend(), values.shape.rbegin())));
}

Axes match_axes(const Description& values, const std::vector<KeyArray>& keys,
                std::optional<int64_t> first_axis, const Console& console) {
  const Description& first = keys.front().array->description();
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
  const auto fits = [&](int64_t axis, int64_t size) {
    return axis >= 0 && axis < std::ssize(values.shape) && values.shape[axis] == size;
  };
  const std::vector<Axes> choices =
      first_axis ? std::vector<Axes>{from(*first_axis)}
                 : std::vector{named, from(0), from(std::ssize(values.shape) - std::ssize(first.shape))};
  const auto found = std::ranges::find_if(choices, [&](const Axes& axes) {
    return !axes.empty() && std::ranges::equal(axes, first.shape, fits) &&
           (first_axis || std::ranges::equal(axes, named, agree));
  });
  if (found == choices.end())
    throw bad_input("the keys {} fit no axes of the values {}", describe_shape(first),
                    describe_shape(values));

  for (const KeyArray& key : keys) {
    const Description& own = key.array->description();
    for (size_t axis = 0; axis < own.axes.size(); ++axis)
      compare_coordinates(values, values.axes[(*found)[axis]], own, own.axes[axis], console);
  }
  if (*found != named && found->size() < values.shape.size()) {
    console.notice(fmt::format("the keys {} go with {} {} of {}", describe_shape(first),
                               found->size() > 1 ? "axes" : "axis", fmt::join(*found, " and "),
                               describe_shape(values)));
  }
  return *found;
}

}  // namespace rankwise::io
