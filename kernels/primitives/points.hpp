// Rows of numbers in one of the few types that kernels read as they are.
#pragma once

#include "kernels/runtime/view.hpp"

namespace rankwise {

/// Rows of uint8, int8, float32 or float64 in device memory.
struct Points {
  const std::byte* address;
  ElementType type;
  int64_t rows;
  int64_t width;

  static Points of(const Block& block) {
    return {block.bytes().address(), block.type(), block.rows(), block.columns()};
  }

  constexpr Points slice(Range part) const {
    return {address + part.begin * width * type.bytes, type, part.size(), width};
  }

  /// Returns `body(coordinates)`, given a typed pointer to those of `row`.
  template <class Body>
  constexpr auto with_row(int64_t row, Body body) const {
    if (type.bytes == 4) return body(reinterpret_cast<const float*>(address) + row * width);
    if (type.bytes == 8) return body(reinterpret_cast<const double*>(address) + row * width);
    if (type.kind == ElementType::Kind::signed_integer)
      return body(reinterpret_cast<const int8_t*>(address) + row * width);
    return body(reinterpret_cast<const uint8_t*>(address) + row * width);
  }

  constexpr double operator()(int64_t row, int64_t axis) const {
    return with_row(row, [&](const auto* coordinates) -> double { return coordinates[axis]; });
  }
};

}  // namespace rankwise
