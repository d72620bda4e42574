// Which axes of the values go with those of the keys.
#pragma once

#include "src/io/key_arrays.hpp"

namespace rankwise::io {

/// For each axis of the keys, which all have one shape, that of the values: by name, or else the leading
/// ones, or else the trailing ones. `first_axis` overrules that. Refuses coordinates that run the other way.
std::vector<int64_t> match_axes(const Array::Description& values, const std::vector<KeyArray>& keys,
                                std::optional<int64_t> first_axis, const Console& console);

/// Whether `key` shares the name of an axis with `values`, or has the shape of their leading or trailing
/// axes.
bool fits_an_end_of(const Array::Description& values, const Array::Description& key);

}  // namespace rankwise::io
