// The file of a checkpoint: a header, and the rows.
// docs/clusters.md has its layout, and the reason why it is not HDF5.
#pragma once

#include <future>
#include <memory>

#include "src/core/checkpoint_store.hpp"
#include "src/io/writing/pending_file.hpp"

namespace rankwise::io {

class CheckpointFile final : public CheckpointStore {
 public:
  /// Collective. Refuses a place that cannot be written, a file that is no checkpoint, and one that another
  /// run is using.
  CheckpointFile(World& world, std::string path);
  ~CheckpointFile() override;

  const std::string& name() const override { return path_; }
  const SavedState& state() const override { return state_; }
  const std::string& identity() const override { return identity_; }
  void verify() override;
  void read(int64_t first_row, const Fields& fields) const override;
  /// The rows go to a new file, which `commit` puts in place.
  void start_anew() override;
  void require_space(double bytes) const override;
  void write(int64_t first_row, const Fields& fields) override;
  void commit(const SavedState& state, const std::string& identity) override;
  Refusal damaged(const std::string& how) const override;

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
