// Arrays as the element types for which kernels are compiled.
#pragma once

#include "src/core/base/array.hpp"

namespace rankwise {

/// Whether float64 holds it exactly.
template <class Integer>
bool fits_float64(Integer integer) {
  const auto bits = static_cast<uint64_t>(integer);
  const uint64_t size = integer < Integer{0} ? 0 - bits : bits;
  return size >> 53 == 0 || size >> std::countr_zero(size) >> 53 == 0;
}

Array::Description widened_description(Array::Description description, ElementType type);
/// Unpacked, as int32, int64, float32 or float64, with missing values as missing.hpp has them. An integer
/// that would change is refused when it is read, unless the array may be rounded.
ArrayPointer widened(ArrayPointer array, ElementType type);
/// As the first of those types that suits its elements. Refuses a uint64 that is too large when it is read.
ArrayPointer widened(ArrayPointer array);
/// For `Points`: bytes stay bytes, and other types become the narrowest float that holds them.
ElementType coordinate_type(const Array::Description& stored);
ArrayPointer as_coordinates(ArrayPointer array);
/// Whether its elements are float16 as they stand, which a device can widen by itself.
inline bool holds_plain_halves(const Array::Description& stored) {
  return !stored.type.is_integer() && stored.type.bytes == 2 && !stored.packing && !stored.marker;
}

}  // namespace rankwise
