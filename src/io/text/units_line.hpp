// Tells a line of units under a header from a first row with words in it.
#pragma once

#include <span>
#include <string>

#include "src/io/tables/column_profile.hpp"

namespace rankwise::io {

/// `columns` are those of the rows below. Different words above all columns of numbers are enough, unless
/// `must_know_them` asks for units that are recognised.
bool is_units_line(std::span<const std::string> cells, std::span<const ColumnProfile> columns,
                   const CellReader& reader, bool must_know_them);

}  // namespace rankwise::io
