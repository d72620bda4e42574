// Columns of a text table as an array.
#pragma once

#include <memory>

#include "src/io/array.hpp"
#include "src/io/table.hpp"

namespace rankwise::io {

/// int64 if every cell is an integer, and otherwise float64. Refuses a column that does not hold numbers.
std::unique_ptr<ArrayReader> table_array(const Table& table, const std::vector<int64_t>& columns);

}  // namespace rankwise::io
