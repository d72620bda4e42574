#include "src/io/arrow/batch_file.hpp"

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/array/concatenate.h>
#include <arrow/array/util.h>
#include <arrow/io/file.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/statistics.h>

#include <fstream>

#include "src/io/sources/limits.hpp"

namespace rankwise::io {
namespace {

template <class T>
T checked(arrow::Result<T> result) {
  PARQUET_THROW_NOT_OK(result.status());
  return std::move(result).ValueUnsafe();
}

template <class Work>
auto refusing_damage(const std::string& path, const Work& work) {
  try {
    return work();
  } catch (const parquet::ParquetException& error) {
    const std::string cause = error.what();
    throw bad_input("{} is damaged, cut off or of a kind that Arrow does not read: {}", path,
                    cause.substr(0, cause.find('\n')));
  }
}

class ParquetFile final : public BatchFile {
 public:
  explicit ParquetFile(const std::string& path) : BatchFile(path) {
    const std::unique_ptr<parquet::arrow::FileReader> reader = open_reader();
    metadata_ = reader->parquet_reader()->metadata();
    PARQUET_THROW_NOT_OK(reader->GetSchema(&schema_));
    for (const parquet::arrow::SchemaField& field : reader->manifest().schema_fields)
      leaves_.push_back(field.column_index);
    for (int batch = 0; batch < metadata_->num_row_groups(); ++batch)
      batch_rows_.push_back(metadata_->RowGroup(batch)->num_rows());
  }

  std::shared_ptr<arrow::Array> bounds(int batch, int field) const override {
    return refusing_damage(path_, [&]() -> std::shared_ptr<arrow::Array> {
      const auto statistics = metadata_->RowGroup(batch)->ColumnChunk(leaves_[field])->statistics();
      std::shared_ptr<arrow::Scalar> low;
      std::shared_ptr<arrow::Scalar> high;
      if (!statistics || !statistics->HasMinMax() ||
          !parquet::arrow::StatisticsAsScalars(*statistics, &low, &high).ok())
        return nullptr;
      return checked(arrow::Concatenate(
          {checked(arrow::MakeArrayFromScalar(*low, 1)), checked(arrow::MakeArrayFromScalar(*high, 1))}));
    });
  }

 private:
  static constexpr int64_t rows_at_once = 1 << 16;

  std::unique_ptr<parquet::arrow::FileReader> open_reader() const {
    parquet::ReaderProperties stored(arrow::system_memory_pool());
    stored.enable_buffered_stream();
    stored.set_buffer_size(1 << 20);
    stored.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties wanted(false);
    wanted.set_batch_size(rows_at_once);
    wanted.set_pre_buffer(false);
    wanted.set_coerce_int96_timestamp_unit(arrow::TimeUnit::MICRO);  // Nanoseconds end in 2262.
    const auto file = checked(arrow::io::ReadableFile::Open(path_, arrow::system_memory_pool()));
    return checked(parquet::arrow::FileReader::Make(
        arrow::system_memory_pool(), parquet::ParquetFileReader::Open(file, stored, metadata_), wanted));
  }

  /// Of texts that all come from a row group's own dictionary. Arrow would hash that anew for each piece.
  static void read_codes(parquet::ByteArrayReader& column, const Visit& visit) {
    constexpr int64_t codes_at_once = 1 << 20;
    const int16_t filled = column.descr()->max_definition_level();
    std::vector<int16_t> levels(rows_at_once);
    std::vector<int32_t> codes(rows_at_once);
    std::shared_ptr<arrow::Array> texts;
    arrow::Int32Builder piece(arrow::system_memory_pool());
    while (column.HasNext()) {
      const parquet::ByteArray* listed = nullptr;
      int32_t count = 0;
      int64_t values = 0;
      const int64_t rows = column.ReadBatchWithDictionary(rows_at_once, levels.data(), nullptr, codes.data(),
                                                          &values, &listed, &count);
      if (rows == 0) break;
      if (!texts) {
        arrow::LargeStringBuilder all(arrow::system_memory_pool());
        for (const parquet::ByteArray& text : std::span(listed, count))
          PARQUET_THROW_NOT_OK(all.Append(text.ptr, text.len));
        texts = checked(all.Finish());
      }
      PARQUET_THROW_NOT_OK(rows == values ? piece.AppendValues(codes.data(), rows) : piece.Reserve(rows));
      for (int64_t row = 0, next = 0; row < rows && rows != values; ++row)
        levels[row] == filled ? piece.UnsafeAppend(codes[next++]) : piece.UnsafeAppendNull();
      if (piece.length() >= codes_at_once || !column.HasNext())
        visit(*checked(arrow::DictionaryArray::FromArrays(checked(piece.Finish()), texts)));
    }
  }

  void read_pieces(int batch, int field, const Visit& visit) const override {
    const int leaf = leaves_[field];
    const auto reader = open_reader();
    if (metadata_->schema()->Column(leaf)->logical_type()->is_string()) {
      const auto rows = reader->parquet_reader()->RowGroup(batch);
      const auto column = rows->ColumnWithExposeEncoding(leaf, parquet::ExposedEncoding::DICTIONARY);
      if (column->GetExposedEncoding() == parquet::ExposedEncoding::DICTIONARY)
        return read_codes(static_cast<parquet::ByteArrayReader&>(*column), visit);
    }
    const auto pieces = checked(reader->GetRecordBatchReader({batch}, {leaf}));
    while (const auto piece = checked(pieces->Next())) {
      if (piece->column(0)->type_id() == arrow::Type::DICTIONARY)
        PARQUET_THROW_NOT_OK(piece->column(0)->ValidateFull());
      visit(*piece->column(0));
    }
  }

  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<int> leaves_;  ///< Parquet's column for each field.
};

arrow::ipc::IpcReadOptions reading_only(std::vector<int> fields) {
  arrow::ipc::IpcReadOptions options;
  options.memory_pool = arrow::system_memory_pool();
  options.use_threads = false;
  options.included_fields = std::move(fields);
  return options;
}

class IpcFile final : public BatchFile {
 public:
  explicit IpcFile(const std::string& path) : BatchFile(path) {
    schema_ = open_reader({})->schema();
    const auto first_field = open_reader({0});
    for (int batch = 0; batch < first_field->num_record_batches(); ++batch)
      batch_rows_.push_back(checked(first_field->ReadRecordBatch(batch))->num_rows());
  }

 private:
  std::shared_ptr<arrow::ipc::RecordBatchFileReader> open_reader(std::vector<int> fields) const {
    return checked(arrow::ipc::RecordBatchFileReader::Open(
        checked(arrow::io::ReadableFile::Open(path_, arrow::system_memory_pool())),
        reading_only(std::move(fields))));
  }

  void read_pieces(int batch, int field, const Visit& visit) const override {
    const auto rows = checked(open_reader({field})->ReadRecordBatch(batch));
    PARQUET_THROW_NOT_OK(rows->ValidateFull());
    visit(*rows->column(0));
  }
};

/// A stream has no index of its batches, so all are kept. Unless they are compressed, they lie in the mapped
/// file.
class IpcStream final : public BatchFile {
 public:
  explicit IpcStream(const std::string& path) : BatchFile(path) {
    const auto file = checked(arrow::io::MemoryMappedFile::Open(path, arrow::io::FileMode::READ));
    const auto reader = checked(arrow::ipc::RecordBatchStreamReader::Open(file, reading_only({})));
    schema_ = reader->schema();
    batches_ = checked(reader->ToRecordBatches());
    for (const auto& batch : batches_) batch_rows_.push_back(batch->num_rows());
  }

 private:
  void read_pieces(int batch, int field, const Visit& visit) const override {
    const auto column = arrow::MakeArray(batches_[batch]->column_data(field));
    PARQUET_THROW_NOT_OK(column->ValidateFull());
    visit(*column);
  }

  arrow::RecordBatchVector batches_;
};

}  // namespace

std::unique_ptr<BatchFile> BatchFile::open(const std::string& path) {
  std::string start(4, ' ');
  std::ifstream(path, std::ios::binary).read(start.data(), std::ssize(start));
  std::unique_ptr<BatchFile> file = refusing_damage(path, [&]() -> std::unique_ptr<BatchFile> {
    if (start == "ARRO" || start == "FEA1") return std::make_unique<IpcFile>(path);
    if (start == "\xFF\xFF\xFF\xFF") return std::make_unique<IpcStream>(path);
    return std::make_unique<ParquetFile>(path);
  });
  double rows = 0;
  for (const int64_t more : file->batch_rows_)
    rows += more < 0 ? 2 * limits::cells : static_cast<double>(more);
  if (rows > limits::cells) throw bad_input("{} is damaged: its numbers of rows are impossible", path);
  return file;
}

void BatchFile::read(int batch, int field, const Visit& visit) const {
  int64_t left = batch_rows_[batch];
  const auto miscounted = [&] {
    return bad_input("{} is damaged: column {} has other rows than the file says", path_,
                     schema_->field(field)->name());
  };
  refusing_damage(path_, [&] {
    read_pieces(batch, field, [&](const arrow::Array& piece) {
      if ((left -= piece.length()) < 0) throw miscounted();
      visit(piece);
    });
  });
  if (left != 0) throw miscounted();
}

}  // namespace rankwise::io
