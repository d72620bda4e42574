// From a SOURCE to its array of numbers, for every command that takes one.
#pragma once

#include "src/io/array.hpp"
#include "src/io/table.hpp"

namespace rankwise::io {

/// Whether it is .npy or a file of vectors.
bool holds_one_array(const Source& source);

/// Whether it is that or HDF5, and not text. Refuses a file that is not what its extension says.
bool holds_arrays(const Source& source);

/// A table whose first line is judged by the rules for tables of values.
Table open_table(const TextFile& file, const Source& source, const ReadOptions& options,
                 const Console& console);
/// Those that the source selects, or all, less those that `--ignore` names.
std::vector<int64_t> chosen_columns(const Table& table, const ReadOptions& options);
/// The same, and without a selection also less those that other options claim.
std::vector<int64_t> unclaimed_columns(const Table& table, const Source& source, const ReadOptions& options);
/// Whether a column counts as text unless it is selected as values.
bool is_text(const ColumnProfile& column);
/// Whether it has a word such as "1.234,5", or any word among more numbers.
bool may_be_meant_as_numbers(const ColumnProfile& column);

/// Reports the columns of a table that it uses.
ArrayPointer open_array(const Source& source, const ReadOptions& options, const Console& console);

}  // namespace rankwise::io
