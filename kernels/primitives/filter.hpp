// Tests elements against a range, and makes missing those cells that have failed.
#pragma once

#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// Passes the keys from `low` to `high`, or with `is_outside` all others. A missing one never passes.
struct KeyTest {
  KeyFormat format;
  uint64_t low = 1;
  uint64_t high = 0;
  bool is_outside = false;
};

/// Sets `has_failed` for each of as many `elements` that fails, and leaves the rest.
void mark_failures(Stream& stream, const std::byte* elements, const KeyTest& test, Span<uint8_t> has_failed);

/// Copies elements to `format`, which is their own or that of 64-bit integers, and can be missing.
/// Sets `clash[0]` if a value that has passed is taken for a missing one there.
void mask_failures(Stream& stream, const std::byte* elements, const KeyFormat& given,
                   Span<uint8_t> has_failed, std::byte* to, const KeyFormat& format, Span<uint32_t> clash);

}  // namespace rankwise
