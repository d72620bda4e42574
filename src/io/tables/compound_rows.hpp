// An HDF5 dataset of compound rows as a table. Each number or text in a row is a column.
#pragma once

#include "src/io/tables/stored_table.hpp"

namespace rankwise::io {

struct CompoundSource {
  std::string dataset;               ///< Or the group of a data frame.
  std::vector<std::string> columns;  ///< A selection.
  bool is_frame = false;
};

/// The compound dataset or pandas' data frame that a source means, if it means one: by its name, by that
/// before a field's, or by naming no dataset where the values or the file have only that one.
std::optional<CompoundSource> find_compound_rows(const DatasetFile& file, const Source& source);

StoredContents contents_of_compound_rows(const std::string& path, const std::string& dataset,
                                         const ReadOptions& options);

}  // namespace rankwise::io
