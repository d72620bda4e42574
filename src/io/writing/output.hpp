// Where a command's results go: CSV on standard output, or a file of CSV, Parquet, HDF5 or NumPy.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "src/io/writing/hdf5_writer.hpp"
#include "src/io/writing/typed_column.hpp"

namespace rankwise::io {

/// Writes to standard output, checked. A terminal is shown control characters, so that it does not obey them.
void print(std::string_view text);

/// Refuses to write over `input`, under any of its names.
void protect_input(const std::string& input, const std::string& output);

/// The text of some `items`, as pieces that threads have made. `format` appends that of a range of them.
std::vector<std::string> format_in_pieces(Range items, int64_t cells_per_item, int threads,
                                          const std::function<void(Range, std::string&)>& format);

class ParquetWriter;

class Output {
 public:
  /// Collective. Refuses a name without one of `extensions`, and an existing file unless `force` allows
  /// replacing it. Without a path, or with "-", the results go to standard output.
  Output(World& world, std::optional<std::string> path, bool force, std::string command_line,
         const std::vector<std::string>& extensions);

  /// Is called before the first text goes to standard output, from where it cannot be taken back.
  std::function<void()> before_printing;

  bool is_file() const { return file_ != nullptr; }
  bool is_hdf5() const { return extension_ == ".h5" || extension_ == ".hdf5" || extension_ == ".nc"; }
  bool is_parquet() const { return extension_ == ".parquet"; }
  bool is_npy() const { return extension_ == ".npy"; }
  /// Whether what is appended is no text.
  bool is_raw() const {
    return extension_ == ".ivecs" || extension_ == ".ibin" || extension_ == ".onnx" || is_npy();
  }
  /// In lower case.
  const std::string& extension() const { return extension_; }

  /// Refuses more values than should reach standard output unasked.
  void expect_values(int64_t values) const;
  /// Refuses an HDF5 file for which the disk has no room.
  void expect_bytes(double bytes) const;
  /// The same for a file of text.
  void expect_text(double bytes) const;

  /// Collective.
  Hdf5Writer open_hdf5(const FileLayout& layout) const;

  /// Writes the root's text or bytes, unless the output is HDF5.
  void append(std::string_view text);

  /// Collective. The same for the pieces of each rank, in their order. Each piece is whole lines. Ranks write
  /// to a file themselves if all can open it, and otherwise through the root.
  void append_of_ranks(std::vector<std::string> pieces);

  /// Collective. The same for rows of Parquet, which the root writes. A rank may give no columns, but the
  /// root must the first time.
  void append_rows(std::vector<TypedColumn> own, int threads);

  /// Collective. As datasets, or as the columns of a table, for which they must be of one length.
  void write_table(const std::vector<SmallDataset>& columns);

  /// For an HDF5 file that is closed. See file_checksum.hpp.
  void end_with_checksum(int threads) const;

  /// Removes what killed runs have left of this output.
  void remove_leftovers() const {
    if (file_ && world_.is_root()) file_->remove_leftovers();
  }

  /// On the root: whether a cell of text has been given a leading "'".
  bool has_shielded_text() const { return has_shielded_text_; }
  /// Collective. Puts the file on the disk, still under its other name.
  void flush();
  void publish();

 private:
  /// Collective.
  bool can_all_write();

  World& world_;
  std::optional<std::string> path_;
  bool force_;
  std::string command_line_;
  std::string extension_;
  std::unique_ptr<PendingFile> file_;
  std::shared_ptr<ParquetWriter> parquet_;    ///< On the root.
  std::vector<TypedColumn> parquet_columns_;  ///< Without rows.
  std::optional<bool> can_all_write_;
  bool has_shielded_text_ = false;
};

}  // namespace rankwise::io
