// Vectors on huge pages, which are quick to get and to jump about in.
#pragma once

#include <vector>

#include "kernels/runtime/huge_pages.hpp"

namespace rankwise {

/// An empty one that can grow to `count` items.
template <class T>
std::vector<T> large_room(int64_t count) {
  std::vector<T> items;
  items.reserve(count);
  prefer_huge_pages(items.data(), count * sizeof(T));
  return items;
}

template <class T>
std::vector<T> large_vector(int64_t count) {
  std::vector<T> items = large_room<T>(count);
  items.resize(count);
  return items;
}

}  // namespace rankwise
