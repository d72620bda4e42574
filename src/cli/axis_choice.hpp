// The axes of an input that a command reduces, and how they become one.
#pragma once

#include "src/cli/invocation.hpp"
#include "src/io/sources/key_arrays.hpp"

namespace rankwise::cli {

using Axes = std::vector<int64_t>;

/// For messages.
std::string list_axes(const Array::Description& array);

/// By `--axis` and the keys, which then have one axis for each of these, in this order.
Axes choose_axes(const Invocation& invocation, const Array::Description& values,
                 std::vector<io::KeyArray>& keys, const io::ReadOptions& options);

/// With all axes of the values. Along those that it lacks it has one index, unless they are `reduced`
/// together with one that it has.
ArrayPointer on_axes_of(const Array::Description& values, io::KeyArray tested, const Axes& reduced,
                        const io::ReadOptions& options, const Logger& logger);

/// Makes one axis of `axes`, where the first of them is.
ArrayPointer with_one_axis_of(ArrayPointer array, const Axes& axes);
/// The same for a key.
ArrayPointer as_one_axis(ArrayPointer key, const Axes& axes);

}  // namespace rankwise::cli
