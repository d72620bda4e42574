// The tables of several files, one below the other.
#pragma once

#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// If the first has a header, all have, and their columns are matched by name.
TablePointer join_tables(const Source& source, const ReadOptions& options, std::vector<TablePointer> tables);

}  // namespace rankwise::io
