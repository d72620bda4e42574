// Element types that are known only at run time.
#pragma once

#include <array>
#include <string>
#include <type_traits>

#include "kernels/runtime/fault.hpp"
#include "kernels/runtime/portable.hpp"
#include "rankwise/types.hpp"

namespace rankwise {

/// The types for which a piece of code is compiled.
template <class... Types>
struct TypeSet {
  static constexpr std::array<ElementType, sizeof...(Types)> members{type_of<Types>...};

  /// Calls `body(T{})` for the member T that `type` stands for.
  template <class Body>
  static void visit(ElementType type, Body&& body) {
    const bool found = ((type == type_of<Types> && (body(Types{}), true)) || ...);
    if (!found) throw Fault("internal error: no code for elements of type " + type.name());
  }
};

}  // namespace rankwise
