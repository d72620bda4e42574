// The file of a checkpoint: a header, and rows of one length that any rank can write or read.
// docs/clusters.md has its layout, and the reason why it is not HDF5.
#pragma once

#include <future>
#include <memory>

#include "kernels/runtime/view.hpp"
#include "src/io/writing/pending_file.hpp"

namespace rankwise::io {

/// What is safely on the disk.
struct SavedState {
  int64_t rows = 0;
  int64_t row_bytes = 0;
  /// Both are 0 for rows that are finished. Otherwise the rows are a matrix part of the way through
  /// Floyd-Warshall.
  int64_t distance_bytes = 0;
  int64_t pivots = 0;
};

/// Blocks in host memory with equally many rows, which stand side by side in the file.
using Fields = std::vector<Block>;

class CheckpointFile {
 public:
  /// Collective. Refuses a place that cannot be written, a file that is no checkpoint, and one that another
  /// run is using.
  CheckpointFile(World& world, std::string path);
  CheckpointFile(const CheckpointFile&) = delete;
  CheckpointFile& operator=(const CheckpointFile&) = delete;
  ~CheckpointFile();

  const std::string& path() const { return path_; }
  /// Without rows if there is no file yet.
  const SavedState& state() const { return state_; }
  /// Lines of text that tell this run from others. Empty if there is no file yet.
  const std::string& identity() const { return identity_; }

  /// Collective. Reads all rows, and refuses them if they are not those that were committed.
  void verify();
  /// `fields` may leave out the last ones.
  void read(int64_t first_row, const Fields& fields) const;

  /// Collective. The rows that are written from here on go to a new file, which `commit` puts in place.
  void start_anew();
  /// Collective. Refuses if the disk cannot take so many more.
  void require_space(double bytes) const;
  /// Each row is written once, by one rank.
  void write(int64_t first_row, const Fields& fields);
  /// Collective. Until it ends, the file under `path` stands for the state before.
  void commit(const SavedState& state, const std::string& identity);

  Refusal damaged(const std::string& how) const;

  /// For the root. Removes what killed runs have left beside the file.
  void remove_leftovers() const;
  /// For the root.
  void remove() const;

 private:
  void read_header(const std::string& bytes);
  /// Collective.
  void open_on_all_ranks();
  void read_bytes(std::span<std::byte> bytes, int64_t offset) const;
  void write_bytes(std::span<const std::byte> bytes, int64_t offset) const;
  void wait_for_disk() const;
  [[noreturn]] void fail_to_write() const;

  World& world_;
  std::string path_;
  FileLock lock_{world_, path_};
  std::unique_ptr<PendingFile> pending_;  ///< While the rows go to a new file.
  std::future<int> freeing_;              ///< Of the file that the last commit replaced.
  int descriptor_ = -1;
  SavedState state_;
  std::string identity_;
  uint64_t committed_checksum_ = 0;
  uint64_t own_checksum_ = 0;  ///< Of the rows that this rank has written since.
};

}  // namespace rankwise::io
