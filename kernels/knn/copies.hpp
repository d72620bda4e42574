// Rows that occur many times.
#pragma once

#include "kernels/primitives/points.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::knn {

/// Marks rows that equal at least `k` lower ones, and so are in no list of that length: most such rows, and
/// no other. Takes at most `workspace` bytes, which are a megabyte or more.
void mark_surplus_rows(Device& device, Points rows, int64_t k, Span<uint8_t> is_surplus, int64_t workspace);

}  // namespace rankwise::knn
