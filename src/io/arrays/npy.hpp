// NumPy's .npy files.
#pragma once

#include "src/core/base/array.hpp"
#include "src/io/datasets/dataset_array.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

ArrayPointer open_npy(const Source& source, const ReadOptions& options);

/// What stands before the elements of such an array, in C order.
std::string npy_header(ElementType type, const Shape& shape);

/// Whether the source's first file is a .npy of strings, or of Python's objects.
bool holds_npy_text(const Source& source);
DatasetTexts read_npy_texts(const std::string& path);

}  // namespace rankwise::io
