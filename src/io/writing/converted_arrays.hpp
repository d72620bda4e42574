// Arrays as `convert` writes them: flat, contiguous, and with their coordinates.
#pragma once

#include "src/io/sources/key_arrays.hpp"
#include "src/io/writing/array_output.hpp"

namespace rankwise::io {

/// Text must have one axis.
ArrayOutput convert_arrays(std::vector<KeyArray> arrays);

}  // namespace rankwise::io
