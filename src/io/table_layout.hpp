// Finds, from its first lines, what separates a table's cells and where the table starts.
#pragma once

#include <span>

#include "src/io/cells.hpp"
#include "src/io/records.hpp"
#include "src/io/text_file.hpp"

namespace rankwise::io {

struct TableLayout {
  char delimiter = ',';
  int64_t title_records = 0;
  int64_t title_cells = 0;  ///< Of the last of them.
};

TableLayout find_layout(const TextFile& file, const ReadOptions& options);

/// The records of a table with this layout, titles left out.
Records table_records(const TextFile& file, const ReadOptions& options, TableLayout layout);

/// Whether `cells` has a word above a column of numbers, as a header does.
bool has_word_above_numbers(std::span<const std::string> cells, std::span<const ColumnProfile> columns,
                            const CellReader& reader);

}  // namespace rankwise::io
