// How decoded values say that they are missing.
#pragma once

#include <limits>
#include <type_traits>

#include "kernels/runtime/portable.hpp"

namespace rankwise {

/// NaN for floats and the lowest value for int64. Narrower integers are widened if any can be missing.
template <class T>
constexpr T missing_value() {
  static_assert(std::is_floating_point_v<T> || sizeof(T) == 8);
  return std::is_floating_point_v<T> ? std::numeric_limits<T>::quiet_NaN() : std::numeric_limits<T>::lowest();
}

template <class T>
constexpr bool is_missing(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value != value;  // NOLINT(misc-redundant-expression): true of NaN alone
  } else if constexpr (sizeof(T) == 8) {
    return value == missing_value<T>();
  } else {
    return false;
  }
}

}  // namespace rankwise
