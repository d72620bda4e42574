// The file of a checkpoint: a header, and the rows.
// docs/clusters.md has its layout, and the reason why it is not HDF5.
#pragma once

#include <future>
#include <memory>

#include "rankwise/checkpoint.hpp"
#include "src/io/writing/pending_file.hpp"

namespace rankwise::io {

struct CheckpointOptions {
  double every = 600;  ///< Seconds between saves.
  /// If it is true on any rank, all save and stop. Its argument is that of `what_is_due`.
  std::function<bool(bool is_finished)> should_stop = [](bool /*is_finished*/) { return false; };
  /// May refuse to have the work saved.
  std::function<void()> before_commit = [] {};
};

class CheckpointFile final : public Checkpoint {
 public:
  /// Names and values of all that decides the answer. They are stored, so their spelling must not change.
  using Identity = std::vector<std::pair<std::string, std::string>>;

  /// Collective. Refuses a place that cannot be written, a file that is no checkpoint, and one that another
  /// run is using.
  CheckpointFile(World& world, std::string path, CheckpointOptions options = {});
  ~CheckpointFile() override;

  /// Collective, before any work. Refuses the checkpoint of another run, and one that is damaged.
  void claim(const Identity& identity);

  std::string name() const override { return path_; }
  State state() const override { return state_; }
  void read(int64_t offset, std::span<std::byte> bytes) override;
  void write(int64_t offset, std::span<const std::byte> rows, int64_t row_bytes) override;
  Due what_is_due(bool is_finished) override;
  void reserve(double bytes) override;
  /// The rows go to a new file, which `commit` puts in place.
  void start_anew() override;
  void commit(const State& state) override;
  /// Reads all rows, and refuses them if they are not those that were committed.
  void refresh() override;

  /// For the root. Removes what killed runs have left beside the file.
  void remove_leftovers() const;
  /// For the root.
  void remove() const;

 private:
  void read_header(const std::string& bytes);
  /// Collective.
  void open_on_all_ranks();
  Refusal damaged(const std::string& how) const;
  void write_bytes(std::span<const std::byte> bytes, int64_t offset) const;
  void wait_for_disk() const;
  [[noreturn]] void fail_to_write() const;

  World& world_;
  std::string path_;
  CheckpointOptions options_;
  FileLock lock_{world_, path_};
  std::unique_ptr<PendingFile> pending_;  ///< While the rows go to a new file.
  std::future<int> freeing_;              ///< Of the file that the last commit replaced.
  int descriptor_ = -1;
  State state_;
  std::string identity_;  ///< A line for each name and its value.
  Stopwatch since_save_;
  uint64_t committed_checksum_ = 0;
  uint64_t own_checksum_ = 0;  ///< Of the rows that this rank has written since.
};

}  // namespace rankwise::io
