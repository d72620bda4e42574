// Which axes of the values go with those of the keys, and which points along them.
#pragma once

#include "src/io/sources/key_arrays.hpp"

namespace rankwise::io {

/// For each axis of the keys, that of the values: by name or by what its coordinate measures, or else the
/// leading ones, or else the trailing ones. `first_axis` overrules that. The keys lose spare axes of length
/// 1, and unless they are paired `by_position`, their points are put in the order of the values' coordinates.
std::vector<int64_t> match_axes(const Array::Description& values, std::vector<KeyArray>& keys,
                                std::optional<int64_t> first_axis, bool by_position, const Logger& logger);

/// With the points along `axis` as `theirs`, an axis of `values`, has them. Refuses coordinates that differ.
ArrayPointer aligned(ArrayPointer key, int64_t axis, const Array::Description& values, const Axis& theirs);

}  // namespace rankwise::io
