// What the columns of a table tell of its decimal mark, when `--decimal` has not.
#pragma once

#include <optional>
#include <span>

#include "src/io/tables/column_profile.hpp"

namespace rankwise::io {

/// Whether some number can only be read with `mark` as its decimal mark, as "0,5" and "1.200,50" with a
/// comma.
bool proves_decimal(std::span<const ColumnProfile> columns, char mark);

/// The mark under which thousands marks are read, if the table has some and only one reading is possible.
std::optional<char> evident_decimal(std::span<const ColumnProfile> columns);

/// Whether every point could separate thousands, in a table that may well have decimal commas.
bool are_points_in_doubt(std::span<const ColumnProfile> columns, char delimiter);

}  // namespace rankwise::io
