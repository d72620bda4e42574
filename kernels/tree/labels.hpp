// Labels that are the numbers of their classes, in the type that training takes.
#pragma once

#include "kernels/runtime/stream.hpp"

namespace rankwise::tree {

/// `labels` is a column of integers. Adds to `strays[0]` for those that are not from 0 to `classes` - 1.
void copy_labels(Stream& stream, const Block& labels, int64_t classes, Span<uint32_t> to,
                 Span<uint32_t> strays);

}  // namespace rankwise::tree
