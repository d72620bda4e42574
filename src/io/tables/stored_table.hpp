// A table whose columns are stored as numbers: one that `convert` has written, compound rows, or datasets.
#pragma once

#include "src/io/datasets/dataset.hpp"
#include "src/io/tables/table.hpp"

namespace rankwise::io {

struct StoredColumn {
  /// Its numbers, or the codes of its `texts`, are a column of one of the table's matrices.
  size_t matrix = 0;
  int64_t column = 0;
  ElementType type;
  std::optional<std::vector<std::string>> texts = {};
  bool are_declared = false;
  /// In place of all that, it may read its texts row by row.
  std::function<std::vector<std::string>(Range rows)> read_texts = {};
  ColumnProfile profile = {};

  /// One that is known by its type alone. Its numbers are taken to be whole until they are read.
  static StoredColumn of_numbers(size_t matrix, int64_t column, ElementType type, int64_t rows);
  static StoredColumn of_texts(std::function<std::vector<std::string>(Range rows)> read);
};

/// None of it holds a file open.
struct StoredContents {
  int64_t rows = 0;
  std::vector<std::string> first_cells;  ///< The header, or else the first row as it was written.
  std::vector<StoredColumn> columns;
  std::vector<std::function<ArrayPointer()>> matrices;
  Table::Form form{.has_header = true, .header_is_certain = true};
  bool counts_missing = false;
  std::string name_prefix = {};
  /// By which the numbers among its texts are read.
  std::optional<char> decimal = {};
  char delimiter = ',';
  std::vector<int64_t> empty_rows = {};  ///< As `Table` has them.
};

/// `conventions` cannot change what is stored. A table whose header they judge otherwise is refused.
TablePointer stored_table(StoredContents contents, const Source& source, const ReadOptions& options,
                          const Table::Conventions& conventions);

/// The columns of an array of two axes, without names.
StoredContents contents_of_matrix(std::function<ArrayPointer()> open);

/// Datasets that are vectors of one length.
StoredContents contents_of_datasets(const Source& source, const ReadOptions& options);

}  // namespace rankwise::io
