// Inputs past these limits are refused before anything is allocated for them. docs/formats.md lists them.
#pragma once

#include "kernels/runtime/error.hpp"
#include "src/core/base/box.hpp"

namespace rankwise::io::limits {

/// Also of a record whose quoted cells span lines.
inline constexpr int64_t line_bytes = int64_t{64} << 20;
inline constexpr int64_t columns = int64_t{1} << 21;
inline constexpr int64_t classes = int64_t{1} << 22;
inline constexpr int64_t axes = 32;
/// Of an array, with empty axes taken as 1. Its bytes can then be counted in 64 bits.
inline constexpr double cells = 0x1p56;
/// What an HDF5 dataset may declare without a file to match. Numbers are streamed, and text is held whole.
inline constexpr double unstored_numbers_bytes = 0x1p40;
inline constexpr double unstored_text_bytes = 0x1p28;
/// Of Zarr.
inline constexpr double chunk_bytes = 0x1p32;
inline constexpr int64_t chunks_of_shard = int64_t{1} << 24;

inline void require_countable(const Shape& shape, const std::string& label) {
  if (std::ssize(shape) > axes)
    throw bad_input("{} has {} axes, and the limit is {}", label, shape.size(), axes);
  double product = 1;
  for (const int64_t size : shape) product *= static_cast<double>(std::max<uint64_t>(size, 1));
  if (product > cells)
    throw bad_input("{} declares {:.3g} values, and the limit is 2^56; is it damaged?", label, product);
}

}  // namespace rankwise::io::limits
