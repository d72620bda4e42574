// The axes that a result takes over from its input.
#pragma once

#include "src/io/writing/hdf5_writer.hpp"

namespace rankwise::io {

/// The dimensions of a result that has the axes of an input. Adds their coordinates and their grid to
/// `layout`, but none along the axis `spent`, and renames those that meet a name in `taken`.
std::vector<std::pair<std::string, int64_t>> carry_axes(const Array::Description& input, FileLayout& layout,
                                                        std::vector<std::string> taken, int64_t spent);

}  // namespace rankwise::io
