// Labels that are the numbers of their classes, in the type that training takes.
#pragma once

#include "kernels/runtime/stream.hpp"

namespace rankwise::tree {

/// `labels` is a column of integers. Sets `occur[label]` above 0, and its last place for every label that is
/// negative or not below that place.
void copy_labels(Stream& stream, const Block& labels, Span<uint32_t> to, Span<uint32_t> occur);

/// Replaces each label by `numbers[label]`.
void renumber_labels(Stream& stream, Span<uint32_t> labels, Span<uint32_t> numbers);

}  // namespace rankwise::tree
