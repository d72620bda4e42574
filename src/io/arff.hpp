// Weka's format: declared attributes above rows of comma-separated values.
#pragma once

#include "src/io/text_file.hpp"

namespace rankwise::io {

/// Whether the first line that is neither blank nor a comment is @relation.
bool is_arff(const TextFile& file);

/// The same table as CSV, with its declarations. Rows stay on their lines, and the header is where @data was.
/// Refuses a value that is not of its declared type.
TextFile convert_arff(const TextFile& file);

}  // namespace rankwise::io
