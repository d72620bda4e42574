#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <arrow/util/thread_pool.h>
#include <parquet/arrow/writer.h>
#include <parquet/properties.h>

#include "src/io/arrow/arrow_io.hpp"

namespace rankwise::io {
namespace {

class PendingStream final : public arrow::io::OutputStream {
 public:
  explicit PendingStream(PendingFile& file) : file_(&file) {}

  arrow::Status Write(const void* bytes, int64_t count) override {
    try {
      if (file_ != nullptr) file_->append({static_cast<const char*>(bytes), static_cast<size_t>(count)});
    } catch (const Fault& failure) {
      return arrow::Status::IOError(failure.what());
    }
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return file_ != nullptr ? file_->end : 0; }
  arrow::Status Close() override {
    file_ = nullptr;
    return arrow::Status::OK();
  }
  bool closed() const override { return file_ == nullptr; }

 private:
  PendingFile* file_;
};

std::shared_ptr<arrow::DataType> arrow_type_of(ElementType type) {
  const int width = std::countr_zero(static_cast<uint64_t>(type.bytes));
  if (!type.is_integer())
    return std::array{arrow::float16(), arrow::float32(), arrow::float64()}.at(width - 1);
  return (type.kind == ElementType::Kind::signed_integer
              ? std::array{arrow::int8(), arrow::int16(), arrow::int32(), arrow::int64()}
              : std::array{arrow::uint8(), arrow::uint16(), arrow::uint32(), arrow::uint64()})
      .at(width);
}

/// Its numbers stay where they are.
std::shared_ptr<arrow::Array> arrow_array_of(const TypedColumn& column) {
  const int64_t rows = column.rows();
  std::vector<uint8_t> is_valid((rows + 7) / 8);
  StorageTypes::visit(column.format.storage_type(), [&]<class Storage>(Storage) {
    const auto* const cells = reinterpret_cast<const Storage*>(column.elements.data());
    for (int64_t row = 0; row < rows; ++row)
      is_valid[row / 8] |= (column.format.is_missing(column.format.key(cells[row])) ? 0 : 1) << row % 8;
  });
  const auto validity = arrow::Buffer::FromVector(std::move(is_valid));
  if (!column.texts) {
    const auto numbers = std::make_shared<arrow::Buffer>(
        reinterpret_cast<const uint8_t*>(column.elements.data()), std::ssize(column.elements));
    return arrow::MakeArray(
        arrow::ArrayData::Make(arrow_type_of(column.format.type), rows, {validity, numbers}));
  }
  std::vector<int64_t> ends{0};
  std::string letters;
  letters.reserve(column.texts->bytes());
  for (int64_t row = 0; row < rows; ++row) ends.push_back(std::ssize(letters += (*column.texts)[row]));
  return arrow::MakeArray(arrow::ArrayData::Make(
      arrow::large_utf8(), rows,
      {validity, arrow::Buffer::FromVector(std::move(ends)), arrow::Buffer::FromString(std::move(letters))}));
}

class ArrowParquetWriter final : public ParquetWriter {
 public:
  explicit ArrowParquetWriter(PendingFile& file)
      : path_(file.final_path()), stream_(std::make_shared<PendingStream>(file)) {}
  /// What a run that has failed still writes goes nowhere.
  ~ArrowParquetWriter() override { static_cast<void>(stream_->Close()); }

  void append(const std::vector<TypedColumn>& rows, int threads) override {
    arrow::FieldVector fields;
    arrow::ArrayVector arrays(rows.size());
    ReadTeam{.threads = threads}.run(std::ssize(rows),
                                     [&](int64_t column) { arrays[column] = arrow_array_of(rows[column]); });
    for (const TypedColumn& column : rows)
      fields.push_back(arrow::field(column.name, arrays[fields.size()]->type()));
    const auto batch = arrow::RecordBatch::Make(arrow::schema(fields), rows.front().rows(), arrays);
    if (!writer_) start(*batch->schema(), threads);
    check(writer_->WriteRecordBatch(*batch));
  }

  void close() override {
    if (writer_) check(writer_->Close());
  }

 private:
  void start(const arrow::Schema& schema, int threads) {
    // Threads take a column each, and a row group waits in memory until it is full.
    constexpr int64_t most_cells = 1 << 24;
    constexpr int64_t most_dictionary_bytes = 1 << 16;  // A larger one leaves the cache.
    check(arrow::SetCpuThreadPoolCapacity(threads));
    const int64_t rows = std::clamp<int64_t>(most_cells / schema.num_fields(), 1 << 10, 1 << 20);
    const auto stored = parquet::WriterProperties::Builder()
                            .compression(parquet::Compression::SNAPPY)
                            ->max_row_group_length(rows)
                            ->dictionary_pagesize_limit(most_dictionary_bytes)
                            ->build();
    auto opened = parquet::arrow::FileWriter::Open(
        schema, arrow::default_memory_pool(), stream_, stored,
        parquet::ArrowWriterProperties::Builder().set_use_threads(threads > 1)->build());
    check(opened.status());
    writer_ = std::move(opened).ValueUnsafe();
  }

  void check(const arrow::Status& status) const {
    if (!status.ok()) throw fault("cannot write {}: {}", path_, status.message());
  }

  std::string path_;
  std::shared_ptr<PendingStream> stream_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

}  // namespace

std::unique_ptr<ParquetWriter> ParquetWriter::open(PendingFile& file) {
  return std::make_unique<ArrowParquetWriter>(file);
}

}  // namespace rankwise::io
