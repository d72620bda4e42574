// Arrays that show other arrays in another shape or type.
#pragma once

#include "src/io/array.hpp"

namespace rankwise::io {

/// int64 if that holds every value of all their types, and otherwise float64.
ElementType common_type(const std::vector<Array::Description>& arrays);

/// Unpacked, as int32, int64, float32 or float64, with missing values as missing.hpp has them.
ArrayPointer widened(ArrayPointer array, ElementType type);
/// As the first of those types that suits its elements. Refuses a uint64 that is too large when it is read.
ArrayPointer widened(ArrayPointer array);

/// Only `part` of one axis.
ArrayPointer sliced(ArrayPointer array, int64_t axis, Range part);

/// Axis i is the array's axis `order[i]`.
ArrayPointer permuted(ArrayPointer array, const std::vector<int64_t>& order);

/// With neighbouring `axes` as one, in C order.
ArrayPointer merged(ArrayPointer array, Range axes);
/// With all of them as one.
ArrayPointer flattened(ArrayPointer array);

/// A table of several arrays, which must have one axis and one length.
ArrayPointer side_by_side(const std::string& label, std::vector<ArrayPointer> columns);

}  // namespace rankwise::io
