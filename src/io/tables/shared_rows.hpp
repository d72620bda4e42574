// A table's columns, of which each rank has parsed some rows, as an array that any rank can read.
#pragma once

#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// Collective. `own` has this rank's shard. Afterwards every rank holds all rows.
ArrayPointer with_all_rows(const Table& table, Array& own);

/// Each rank keeps its shard, which is `own`, and parses other parts of the table only if they are read. With
/// `integer_of`, that reads the cells.
ArrayPointer with_own_rows(const Table& table, ArrayPointer own, const std::vector<int64_t>& columns,
                           const std::map<int64_t, TextDictionary>& texts,
                           std::function<int64_t(std::string_view)> integer_of = {});

}  // namespace rankwise::io
