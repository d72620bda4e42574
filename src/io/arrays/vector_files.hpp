// The files in which sets of vectors are published: .fvecs, .bvecs, .ivecs, .fbin, .u8bin, .i8bin and .ibin.
#pragma once

#include "src/core/base/array.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

bool is_vector_file(const Source& source);

ArrayPointer open_vectors(const Source& source, const ReadOptions& options);

}  // namespace rankwise::io
