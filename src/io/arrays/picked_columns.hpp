// Columns of several arrays, side by side as one.
#pragma once

#include "src/core/base/array.hpp"

namespace rankwise::io {

struct PickedColumn {
  size_t matrix = 0;
  int64_t column = 0;
};

/// `matrices` have two axes and equally many rows. Unless they are stored alike, their values are widened.
/// `description` gets its type and marker from them.
ArrayPointer picked_columns(Array::Description description, std::vector<ArrayPointer> matrices,
                            std::vector<PickedColumn> columns);

/// A table of several arrays, which must be vectors of one length.
ArrayPointer side_by_side(const std::string& label, std::vector<ArrayPointer> columns);

}  // namespace rankwise::io
