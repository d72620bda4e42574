// From a SOURCE to its table.
#pragma once

#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// Collective. Of text, of compound rows, one that `convert` has written, or of datasets side by side.
TablePointer open_table(const Source& source, const ReadOptions& options, const Logger& logger,
                        const Table::Conventions& conventions);
/// With the first line judged by the rules for tables of values.
TablePointer open_value_table(const Source& source, const ReadOptions& options, const Logger& logger,
                              bool reads_columns = true);

/// Those that the source selects, or all, less those that `--ignore` names.
std::vector<int64_t> chosen_columns(const Table& table, const ReadOptions& options);
/// The same, and without a selection also less those that other options claim.
std::vector<int64_t> unclaimed_columns(const Table& table, const ReadOptions& options);

/// Collective. With the empty rows. Refuses a column that does not hold numbers. With `squeeze`, a single
/// column has one axis.
ArrayPointer table_array(const Table& table, const std::vector<int64_t>& columns, bool squeeze = false,
                         Holding holding = Holding::all_rows);

}  // namespace rankwise::io
