// Integers that sort as the values they stand for do, with -0 below +0.
#pragma once

#include <cstring>
#include <limits>
#include <type_traits>

#include "kernels/runtime/portable.hpp"

namespace rankwise {

/// A negative float counts down from its sign bit. Flipping the other bits is its own inverse.
constexpr int64_t flip_if_negative(int64_t bits) {
  return bits < 0 ? bits ^ std::numeric_limits<int64_t>::max() : bits;
}

/// T is a signed integer type or double.
template <class T>
RANKWISE_PORTABLE int64_t order_key(T value) {
  if constexpr (std::is_same_v<T, double>) {
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return flip_if_negative(bits);
  } else {
    return value;
  }
}

template <class T>
RANKWISE_PORTABLE T from_order_key(int64_t key) {
  if constexpr (std::is_same_v<T, double>) {
    const int64_t bits = flip_if_negative(key);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
  } else {
    return static_cast<T>(key);
  }
}

}  // namespace rankwise
