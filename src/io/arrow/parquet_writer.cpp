// Arrow encodes one row group at a time. So each gets a thread and a writer of its own, of whose output only
// the row group reaches the file. Their descriptions are joined in one footer.
#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>
#include <parquet/arrow/writer.h>
#include <parquet/file_writer.h>
#include <parquet/properties.h>

#include <deque>
#include <future>

#include "src/io/arrow/arrow_io.hpp"

namespace rankwise::io {
namespace {

class PendingStream final : public arrow::io::OutputStream {
 public:
  PendingFile* file = nullptr;  ///< Without one, what is written goes nowhere.

  arrow::Status Write(const void* bytes, int64_t count) override {
    try {
      if (file != nullptr) file->append({static_cast<const char*>(bytes), static_cast<size_t>(count)});
    } catch (const Fault& failure) {
      return arrow::Status::IOError(failure.what());
    }
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return file != nullptr ? file->end : 0; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
};

struct RowSlice {
  std::shared_ptr<const std::vector<TypedColumn>> columns;
  Range rows;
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

std::shared_ptr<arrow::DataType> arrow_type_of(const TypedColumn& column) {
  return column.texts ? arrow::large_utf8() : arrow_type_of(column.format.type);
}

void append_texts(const TypedColumn& column, Range rows, std::string& bytes, std::vector<int64_t>& ends) {
  constexpr int64_t ahead = 8;
  const TextList& texts = column.dictionary ? *column.dictionary : column.texts.value();
  const auto place_of = [&](int64_t row) {
    return column.dictionary ? reinterpret_cast<const int64_t*>(column.elements.data())[row] : row;
  };
  for (int64_t row = rows.begin; row < rows.end; ++row) {
    if (row + 2 * ahead < rows.end && place_of(row + ahead) >= 0 && place_of(row + 2 * ahead) >= 0) {
      texts.prefetch_start(place_of(row + 2 * ahead));
      texts.prefetch_letters(place_of(row + ahead));
    }
    if (place_of(row) >= 0) bytes += texts[place_of(row)];
    ends.push_back(std::ssize(bytes));
  }
}

/// In one piece, so that the file does not depend on how the rows came.
std::shared_ptr<arrow::Array> arrow_array_of(const std::vector<RowSlice>& slices, size_t index,
                                             int64_t rows) {
  const TypedColumn& first = (*slices.front().columns)[index];
  std::vector<uint8_t> is_valid((rows + 7) / 8);
  std::vector<int64_t> ends{0};
  std::string bytes;
  ends.reserve(first.texts ? rows + 1 : 0);
  bytes.reserve(rows * first.format.type.bytes);
  int64_t at = 0;
  for (const RowSlice& slice : slices) {
    const TypedColumn& column = (*slice.columns)[index];
    StorageTypes::visit(column.format.storage_type(), [&]<class Storage>(Storage) {
      const std::span cells(reinterpret_cast<const Storage*>(column.elements.data()) + slice.rows.begin,
                            slice.rows.size());
      for (const Storage cell : cells) {
        is_valid[at / 8] |= (column.format.is_missing(column.format.key(cell)) ? 0 : 1) << at % 8;
        ++at;
      }
      if (!column.texts) bytes.append(reinterpret_cast<const char*>(cells.data()), cells.size_bytes());
    });
    if (column.texts) append_texts(column, slice.rows, bytes, ends);
  }
  arrow::BufferVector buffers(first.texts ? 3 : 2);
  buffers[0] = arrow::Buffer::FromVector(std::move(is_valid));
  if (first.texts) buffers[1] = arrow::Buffer::FromVector(std::move(ends));
  buffers.back() = arrow::Buffer::FromString(std::move(bytes));
  return arrow::MakeArray(arrow::ArrayData::Make(arrow_type_of(first), rows, std::move(buffers)));
}

class ArrowParquetWriter final : public ParquetWriter {
 public:
  explicit ArrowParquetWriter(PendingFile& file) : file_(file), behind_(file.path()) {}

  void append(std::vector<TypedColumn> rows, int threads) override {
    if (!schema_) start(rows);
    const auto shared = std::make_shared<const std::vector<TypedColumn>>(std::move(rows));
    for (Range left{0, shared->front().rows()}; !left.empty();) {
      const Range some = Range{0, group_rows_ - waiting_rows_}.shifted(left.begin).within(left);
      waiting_.push_back({shared, some});
      waiting_rows_ += some.size();
      left.begin = some.end;
      if (waiting_rows_ < group_rows_) continue;
      for (; std::ssize(groups_) >= threads; groups_.pop_front()) groups_.front().get();
      start_group();
    }
  }

  void close() override {
    if (!schema_) return;
    if (waiting_rows_ > 0) start_group();
    if (!groups_.empty()) groups_.back().get();
    PendingStream stream;
    stream.file = &file_;
    try {
      parquet::WriteFileMetaData(*footer_, &stream);
    } catch (const parquet::ParquetException& error) {
      check(arrow::Status::IOError(error.what()));
    }
  }

 private:
  using Turn = std::shared_future<void>;

  void start(const std::vector<TypedColumn>& columns) {
    constexpr int64_t most_cells = 1 << 21;
    constexpr int64_t most_rows = 120'000;  // Whole pages, of which Arrow's have up to 20,000 rows.
    arrow::FieldVector fields;
    for (const TypedColumn& column : columns)
      fields.push_back(arrow::field(column.name, arrow_type_of(column)));
    schema_ = arrow::schema(fields);
    group_rows_ = std::clamp<int64_t>(most_cells / std::ssize(columns), 1 << 10, most_rows);
    const auto empty = open_writer(std::make_shared<PendingStream>());
    check(empty->Close());
    footer_ = empty->metadata();
    file_.append("PAR1");
  }

  std::unique_ptr<parquet::arrow::FileWriter> open_writer(
      const std::shared_ptr<PendingStream>& stream) const {
    constexpr int64_t most_dictionary_bytes = 1 << 16;  // A larger one leaves the cache.
    const auto stored = parquet::WriterProperties::Builder()
                            .compression(parquet::Compression::SNAPPY)
                            ->dictionary_pagesize_limit(most_dictionary_bytes)
                            ->disable_write_page_index()
                            ->build();
    auto opened = parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(), stream, stored);
    check(opened.status());
    return std::move(opened).ValueUnsafe();
  }

  void start_group() {
    auto work = [this, slices = std::exchange(waiting_, {}), rows = std::exchange(waiting_rows_, 0),
                 before = groups_.empty() ? Turn() : groups_.back()]() mutable {
      write_group(std::move(slices), rows, std::exchange(before, {}));
    };
    groups_.emplace_back(std::async(std::launch::async, std::move(work)));
  }

  /// It is encoded at once, and goes to the file after the group `before`.
  void write_group(std::vector<RowSlice> slices, int64_t rows, const Turn& before) {
    arrow::ArrayVector arrays(schema_->num_fields());
    for (size_t index = 0; index < arrays.size(); ++index)
      arrays[index] = arrow_array_of(slices, index, rows);
    slices.clear();
    const auto stream = std::make_shared<PendingStream>();
    const auto writer = open_writer(stream);
    check(writer->WriteRecordBatch(*arrow::RecordBatch::Make(schema_, rows, std::move(arrays))));

    if (before.valid()) before.get();
    const int64_t start = file_.end;
    stream->file = &file_;
    const arrow::Status ended = writer->NewBufferedRowGroup();
    stream->file = nullptr;
    check(ended);
    check(writer->Close());
    footer_->AppendRowGroups(*writer->metadata()->Subset({0}));
    behind_.note_written(file_.end - start);
  }

  void check(const arrow::Status& status) const {
    if (!status.ok()) throw fault("cannot write {}: {}", file_.final_path(), status.message());
  }

  PendingFile& file_;
  WriteBehind behind_;
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  int64_t group_rows_ = 0;
  std::vector<RowSlice> waiting_;
  int64_t waiting_rows_ = 0;
  std::deque<Turn> groups_;  ///< Its end waits for the threads, which use all the above.
};

}  // namespace

std::unique_ptr<ParquetWriter> ParquetWriter::open(PendingFile& file) {
  return std::make_unique<ArrowParquetWriter>(file);
}

}  // namespace rankwise::io
