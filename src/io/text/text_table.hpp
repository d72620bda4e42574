// A table in a text file, as people and spreadsheets save it.
#pragma once

#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// Collective. Checks every record, and reports what was skipped and whether a header was found. It may have
/// no rows.
TablePointer open_text_table(const Source& source, const ReadOptions& options, const Logger& logger,
                             const Table::Conventions& conventions);

/// Whether `options.surveys` has one of this file.
bool is_surveyed(const std::string& path, const ReadOptions& options);

}  // namespace rankwise::io
