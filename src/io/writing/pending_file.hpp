// A file that appears under its name only once it is whole.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "comm/world.hpp"
#include "src/io/writing/write_behind.hpp"

namespace rankwise::io {

/// It is written beside its final place under another name, which is removed unless `publish` is reached.
class PendingFile {
 public:
  /// Collective. Creates the file at once, so that a place that cannot be written is found before any work.
  PendingFile(World& world, const std::string& final_path);
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  /// Where `append` writes.
  int64_t end = 0;

  const std::string& final_path() const { return final_path_; }
  const std::string& path() const { return path_; }

  /// Whether this rank can write to it, which a host without the root's file system cannot.
  bool open_on_this_rank();
  /// For ranges that other ranks do not write.
  void write_at(int64_t offset, const std::vector<std::string>& pieces);
  /// Waits until what this rank has written is on the disk.
  void flush();

  // These are for the root.
  void require_space(double bytes) const;
  void remove_leftovers() const;
  void append(std::string_view text) { write(end, text); }
  /// Returns while they are written. A failure shows at the next such call, or at `flush`.
  void append_meanwhile(std::vector<std::string> pieces);
  void publish();

 private:
  [[noreturn]] void fail() const;
  /// Moves `offset` past the text.
  void write(int64_t& offset, std::string_view text) const;

  std::string final_path_;
  std::string target_;  ///< `final_path_` with its links followed. Only the root has it.
  std::string path_;
  int descriptor_ = -1;
  std::optional<WriteBehind> behind_;
  std::future<void> appending_;
};

/// The folder of a file, held open. Opening it has an NFS client forget what it knew of the names in it.
class OpenFolder {
 public:
  explicit OpenFolder(const std::string& file);
  OpenFolder(const OpenFolder&) = delete;
  OpenFolder& operator=(const OpenFolder&) = delete;
  ~OpenFolder();

  /// The file's, without the folder's own name. MPI-IO overflows on long paths, and reads a colon as a
  /// prefix.
  const std::string& short_path() const { return short_path_; }

 private:
  int descriptor_ = -1;
  std::string short_path_;
};

/// Keeps other runs away from a file while this process lives, by a lock on a hidden file beside it.
class FileLock {
 public:
  /// Collective. The root takes it, and refuses if another run has. Where locks are not to be had, it does
  /// nothing.
  FileLock(World& world, const std::string& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  FileLock() = default;
  void take(const std::string& path);

  std::string path_;
  int descriptor_ = -1;
};

/// Refuses if the disk of `path` cannot take `bytes` more. The message calls the file `name`.
void require_disk_space(const std::string& path, const std::string& name, double bytes);

/// From errno, for a file that the root has found or made.
Refusal cannot_open_on_this_rank(const World& world, const std::string& name);

/// Removes the pending files of `final_path` that killed runs have left, but not `own`.
void remove_leftovers_of(const std::string& final_path, const std::string& own);

/// Removes every pending file of this process. Safe in a signal handler.
void remove_pending_files();

}  // namespace rankwise::io
