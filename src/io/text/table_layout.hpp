// Decides how a table in text is read, by trying whole readings on its first records and comparing them.
#pragma once

#include <string>
#include <vector>

#include "src/io/tables/table.hpp"
#include "src/io/text/records.hpp"

namespace rankwise::io {

struct TableLayout {
  Dialect dialect;
  bool has_title = false;
  Position start = {};  ///< Past any title.
  /// As wide as the rows. It has no cells if the file has no record.
  Table::FirstRecord first = {};
  /// Whether the layout alone makes a header of it: it is one cell off, or has units below it.
  bool is_header = false;
  bool has_row_names = false;  ///< In a first column, above which the header has no cell.
  int64_t units_line = 0;
  int64_t empty_rows_above = 0;
  Position body = {};                    ///< Past the first record, and its units.
  std::vector<std::string> second = {};  ///< The record there.
  std::vector<bool> are_quoted = {};     ///< For each column.
  std::string first_comment = {};
  /// One for each column, if the last comment above the first record has that.
  std::vector<std::string> commented_names = {};
};

/// Refuses a first line that could be a title or a header, when that makes a difference.
TableLayout find_layout(const TextFile& file, const ReadOptions& given,
                        const Table::Conventions& conventions);

Dialect table_dialect(char delimiter);

}  // namespace rankwise::io
