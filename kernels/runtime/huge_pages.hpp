// Large arrays in host memory, which small pages would make miss the TLB at every step down a column.
#pragma once

#include <sys/mman.h>

#include <cstdint>
#include <memory>

namespace rankwise {

inline constexpr int64_t huge_page = int64_t{2} << 20;

/// Only a hint, for memory that has not been touched yet.
inline void prefer_huge_pages(void* memory, size_t bytes) {
  if (std::align(huge_page, huge_page, memory, bytes) != nullptr)
    static_cast<void>(madvise(memory, bytes, MADV_HUGEPAGE));
}

}  // namespace rankwise
