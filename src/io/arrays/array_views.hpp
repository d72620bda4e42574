// Arrays that show other arrays in another shape or type.
#pragma once

#include "src/core/base/array.hpp"
#include "src/core/base/widening.hpp"

namespace rankwise::io {

/// int64 if that holds every value of all their types, and otherwise float64.
ElementType common_type(const std::vector<Array::Description>& arrays);

/// Whether their elements mean the same.
bool are_stored_alike(const Array::Description& a, const Array::Description& b);

/// The same elements in the same shape.
ArrayPointer redescribed(ArrayPointer array, Array::Description description);

/// The same array, for one more owner.
ArrayPointer shared(std::shared_ptr<Array> array);

/// In `shape`, of which the array's axis i is axis `axes[i]`. Along the others, its elements repeat.
ArrayPointer broadcast(ArrayPointer array, const Shape& shape, const std::vector<int64_t>& axes);

/// Only `part` of one axis.
ArrayPointer sliced(ArrayPointer array, int64_t axis, Range part);

inline constexpr int64_t no_index = -1;
/// Index i along `axis` is the array's `indices[i]`. The axis loses its coordinate.
ArrayPointer taken(ArrayPointer array, int64_t axis, std::vector<int64_t> indices);
/// With missing values in further rows, whose numbers in the result are `rows`, in order.
ArrayPointer with_missing_rows(ArrayPointer array, const std::vector<int64_t>& rows);
/// Without the rows that `axis` lists as empty.
ArrayPointer without_empty_rows(ArrayPointer array, Axis axis);

/// Axis i is the array's axis `order[i]`.
ArrayPointer permuted(ArrayPointer array, const std::vector<int64_t>& order);

/// With its axes in reverse order.
ArrayPointer transposed(ArrayPointer array);

/// With neighbouring `axes` as one, in C order.
ArrayPointer merged(ArrayPointer array, Range axes);
/// With all of them as one.
ArrayPointer flattened(ArrayPointer array);

/// A matrix of one row or one column, as MATLAB has for a vector, with one axis. Any other array as it is.
ArrayPointer squeezed(ArrayPointer array);
/// For a table of one column, which keeps its name.
ArrayPointer without_last_axis(ArrayPointer array);

/// Reads `from` of `array` into the `part` of the memory of `box`, which has as many cells.
void read_into(Array& array, const Box& from, std::byte* to, const Box& box, const Box& part, int threads);

}  // namespace rankwise::io
