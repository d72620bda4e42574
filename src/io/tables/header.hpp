// Whether the first record of a table names its columns.
#pragma once

#include <string>

#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// `table` has the rows below its first record. `has_names_above` tells of names in a comment.
HeaderVerdict judge_header(const Table& table, const ReadOptions& options,
                           const Table::Conventions& conventions, bool has_names_above = false);

/// The convention for tables of values: where no column holds numbers, names are what does not come again.
std::optional<HeaderVerdict> header_among_words(const Table& table);

}  // namespace rankwise::io
