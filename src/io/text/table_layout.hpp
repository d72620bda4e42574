// Finds, from its first lines, what separates a table's cells and where the table starts.
#pragma once

#include "src/io/source.hpp"
#include "src/io/text/records.hpp"

namespace rankwise::io {

struct TableLayout {
  char delimiter = ',';
  int64_t title_records = 0;
  int64_t title_cells = 0;  ///< Of the last of them.
};

TableLayout find_layout(const TextFile& file, const ReadOptions& options);

Dialect table_dialect(char delimiter);

}  // namespace rankwise::io
