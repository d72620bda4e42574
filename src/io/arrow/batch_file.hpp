// A file of Parquet or of Arrow IPC, as batches of rows whose columns are read one at a time.
#pragma once

#include <arrow/array.h>
#include <arrow/result.h>
#include <arrow/type.h>

#include <functional>
#include <optional>

#include "kernels/runtime/error.hpp"

namespace rankwise::io {

/// It holds no file open, and threads may read at once. A failure of Arrow is bad input.
class BatchFile {
 public:
  static std::unique_ptr<BatchFile> open(const std::string& path);

  BatchFile(const BatchFile&) = delete;
  BatchFile& operator=(const BatchFile&) = delete;
  virtual ~BatchFile() = default;

  const std::string& path() const { return path_; }
  const arrow::Schema& schema() const { return *schema_; }
  /// Of each row group, or record batch.
  const std::vector<int64_t>& batch_rows() const { return batch_rows_; }

  using Visit = std::function<void(const arrow::Array&)>;
  /// Gives all rows of a field that is not nested, in order and in pieces.
  void read(int batch, int field, const Visit& visit) const;

  /// Two values, of the field's own type, between which all others lie. Null if the file does not say.
  virtual std::shared_ptr<arrow::Array> bounds(int /*batch*/, int /*field*/) const { return nullptr; }

 protected:
  explicit BatchFile(std::string path) : path_(std::move(path)) {}

  virtual void read_pieces(int batch, int field, const Visit& visit) const = 0;

  std::string path_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<int64_t> batch_rows_;
};

}  // namespace rankwise::io
