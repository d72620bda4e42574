// NumPy's .npy files.
#pragma once

#include "src/io/array.hpp"
#include "src/io/source.hpp"

namespace rankwise::io {

ArrayPointer open_npy(const Source& source, const ReadOptions& options);

}  // namespace rankwise::io
