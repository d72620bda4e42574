// Views of memory on a device. They own nothing, and only kernels can index them: the operators are
// defined in indexing.hpp, so that code which would read GPU memory from the host does not compile.
#pragma once

#include <type_traits>

#include "kernels/runtime/element_type.hpp"
#include "kernels/runtime/range.hpp"

namespace rankwise {

template <class T>
class Span {
 public:
  Span() = default;
  constexpr Span(T* address, int64_t size) : address_(address), size_(size) {}
  template <class Mutable, class = std::enable_if_t<std::is_same_v<const Mutable, T>>>
  constexpr Span(Span<Mutable> other) : Span(other.address(), other.size()) {}

  constexpr T* address() const { return address_; }
  constexpr int64_t size() const { return size_; }
  constexpr int64_t size_bytes() const { return size_ * int64_t{sizeof(T)}; }
  constexpr Span slice(Range range) const { return {address_ + range.begin, range.size()}; }

  /// The same memory as elements of another type.
  template <class Other>
  Span<Other> as() const {
    return {reinterpret_cast<Other*>(address_), size_bytes() / int64_t{sizeof(Other)}};
  }

  RANKWISE_PORTABLE auto& operator[](int64_t index) const;

 private:
  T* address_ = nullptr;
  int64_t size_ = 0;
};

using Bytes = Span<std::byte>;

/// Row-major, without gaps between rows.
template <class T>
class Matrix {
 public:
  constexpr Matrix(T* address, int64_t rows, int64_t columns)
      : address_(address), rows_(rows), columns_(columns) {}

  constexpr T* address() const { return address_; }
  constexpr int64_t rows() const { return rows_; }
  constexpr int64_t columns() const { return columns_; }
  constexpr Matrix slice(Range range) const {
    return {address_ + range.begin * columns_, range.size(), columns_};
  }

  RANKWISE_PORTABLE auto& operator()(int64_t row, int64_t column) const;

 private:
  T* address_;
  int64_t rows_;
  int64_t columns_;
};

/// A matrix whose element type is chosen at run time.
class Block {
 public:
  Block() = default;
  Block(Bytes memory, ElementType type, int64_t rows, int64_t columns)
      : address_(memory.address()), type_(type), rows_(rows), columns_(columns) {
    if (rows * row_bytes() > memory.size()) throw Fault("internal error: a block is larger than its memory");
  }

  ElementType type() const { return type_; }
  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }
  int64_t row_bytes() const { return columns_ * type_.bytes; }
  Bytes bytes() const { return {address_, rows_ * row_bytes()}; }

  Block slice(Range range) const {
    return {bytes().slice({range.begin * row_bytes(), range.end * row_bytes()}), type_, range.size(),
            columns_};
  }

  /// The same rows as elements of T, whose size must divide that of a row.
  template <class T>
  Matrix<T> as() const {
    return {reinterpret_cast<T*>(address_), rows_, row_bytes() / int64_t{sizeof(T)}};
  }

 private:
  std::byte* address_ = nullptr;
  ElementType type_;
  int64_t rows_ = 0;
  int64_t columns_ = 0;
};

}  // namespace rankwise
