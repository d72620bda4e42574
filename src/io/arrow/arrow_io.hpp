// Parquet and Arrow IPC, as the rest sees them. In a build without Arrow, both functions refuse.
#pragma once

#include "src/io/tables/table.hpp"
#include "src/io/writing/pending_file.hpp"
#include "src/io/writing/typed_column.hpp"

namespace rankwise::io {

/// Collective. Of a file, a pattern or a folder.
TablePointer open_arrow_table(const Source& source, const ReadOptions& options, const Logger& logger);

class ParquetWriter {
 public:
  /// `file` must outlive it.
  static std::unique_ptr<ParquetWriter> open(PendingFile& file);

  ParquetWriter() = default;
  ParquetWriter(const ParquetWriter&) = delete;
  ParquetWriter& operator=(const ParquetWriter&) = delete;
  virtual ~ParquetWriter() = default;

  /// The first rows, of which there may be none, set the columns. Threads go on encoding after it returns.
  virtual void append(std::vector<TypedColumn> rows, int threads) = 0;
  virtual void close() = 0;
};

}  // namespace rankwise::io
