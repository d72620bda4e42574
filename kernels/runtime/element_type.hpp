// Element types that are known only at run time.
#pragma once

#include <array>
#include <string>
#include <type_traits>

#include "kernels/runtime/fault.hpp"
#include "kernels/runtime/portable.hpp"

namespace rankwise {

struct ElementType {
  enum class Kind { signed_integer, unsigned_integer, real };

  Kind kind = Kind::real;
  int64_t bytes = 8;

  bool is_integer() const { return kind != Kind::real; }
  bool operator==(const ElementType&) const = default;

  /// As NumPy calls it.
  std::string name() const {
    const char* family = kind == Kind::real ? "float" : kind == Kind::signed_integer ? "int" : "uint";
    return family + std::to_string(8 * bytes);
  }
};

template <class T>
inline constexpr ElementType type_of{std::is_floating_point_v<T> ? ElementType::Kind::real
                                     : std::is_signed_v<T>       ? ElementType::Kind::signed_integer
                                                                 : ElementType::Kind::unsigned_integer,
                                     sizeof(T)};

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
