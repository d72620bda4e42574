// Files of Parquet or Arrow IPC that are parts of one table.
#pragma once

#include "src/io/arrow/arrow_cells.hpp"
#include "src/io/arrow/batch_file.hpp"

namespace rankwise::io {

struct ArrowDataset {
  struct Column {
    std::string name;
    ArrowKind kind = ArrowKind::nulls;
    std::string type_name = {};  ///< As the first file that has values declares it.
    /// For each file: its field, or else the value that its folder gives, which is none for a null.
    std::vector<int> fields = {};
    std::vector<std::optional<std::string>> of_folders = {};
  };

  struct Batch {
    int64_t file = 0;
    int index = 0;
    Range rows;  ///< In the whole. It is not empty.
  };

  std::vector<std::unique_ptr<BatchFile>> files;
  std::vector<int64_t> first_rows;  ///< Of each file.
  std::vector<Column> columns;
  std::vector<Batch> batches;

  /// Each rank does it alone. Refuses parts whose columns disagree.
  ArrowDataset(const Source& source, const ReadTeam& team);

 private:
  void add_fields(size_t file);
  void add_folders(const Source& source);
};

}  // namespace rankwise::io
