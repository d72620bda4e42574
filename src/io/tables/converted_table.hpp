// A table in the HDF5 layout that `convert` writes. docs/formats.md describes it.
#pragma once

#include "src/io/tables/stored_table.hpp"
#include "src/io/writing/array_output.hpp"

namespace rankwise::io {

/// Collective. `rows` are those to keep, counted with the empty ones.
ArrayOutput convert_table(const Table& table, const std::vector<int64_t>& columns, Range rows,
                          const Logger& logger);

StoredContents contents_of_converted_table(const std::string& path, const ReadOptions& options);

}  // namespace rankwise::io
