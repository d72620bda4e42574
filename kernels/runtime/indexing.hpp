// Element access to device views, for the source files of kernels/ alone.
#pragma once

#ifndef RANKWISE_INSIDE_KERNELS
#error "Only kernels/ may index device memory; copy it to the host instead."
#endif

#include "kernels/runtime/view.hpp"

namespace rankwise {

template <class T>
RANKWISE_PORTABLE auto& Span<T>::operator[](int64_t index) const {
  return address_[index];
}

template <class T>
RANKWISE_PORTABLE auto& Matrix<T>::operator()(int64_t row, int64_t column) const {
  return address_[row * columns_ + column];
}

}  // namespace rankwise
