// Arrays as `convert` writes them: flat, contiguous, and with their coordinates.
#pragma once

#include "src/io/array_output.hpp"
#include "src/io/key_arrays.hpp"

namespace rankwise::io {

/// Text must have one axis.
ArrayOutput convert_arrays(std::vector<KeyArray> arrays);

}  // namespace rankwise::io
