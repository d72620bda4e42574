// Columns of a text table as an array.
#pragma once

#include "src/io/array.hpp"
#include "src/io/table.hpp"

namespace rankwise::io {

TableOrigin origin_in(const Table& table, const std::vector<int64_t>& columns);
/// As float64, with two axes.
Array::Description describe_columns(const Table& table, const std::vector<int64_t>& columns);

/// int64 if every cell is an integer, and otherwise float64. Refuses a column that does not hold numbers.
/// With `squeeze`, a single column has one axis.
ArrayPointer table_array(const Table& table, const std::vector<int64_t>& columns, bool squeeze = false);

}  // namespace rankwise::io
