#include "src/io/writing/pending_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <sys/file.h>
#include <array>
#include <atomic>
#include <cstring>
#include <filesystem>
#include <random>

#include "src/core/base/host.hpp"

namespace rankwise::io {
namespace {

namespace fs = std::filesystem;

/// Every rank knows the names, since any of them may be the one that ends the job.
std::array<std::atomic<const char*>, 5> pending_paths;

void replace_pending_path(const char* old_path, const char* new_path) {
  for (auto& slot : pending_paths) {
    if (slot == old_path) {
      slot = new_path;
      return;
    }
  }
}

fs::path place_of(const std::string& final_path, std::error_code& error) {
  return fs::weakly_canonical(fs::absolute(final_path), error);
}

/// The final name itself could make this one too long.
std::string pending_prefix(const fs::path& target) {
  const std::string name = target.filename();
  return fmt::format(".rankwise-{:08x}-",
                     crc32_z(0, reinterpret_cast<const Bytef*>(name.data()), name.size()));
}

}  // namespace

PendingFile::PendingFile(World& world, const std::string& final_path) : final_path_(final_path) {
  if (world.is_root()) {
    std::error_code error;
    const fs::path target = place_of(final_path, error);
    if (!error && !fs::is_directory(target.parent_path(), error)) {
      throw wrong_usage("cannot write {}: there is no folder {}", final_path,
                        fs::path(final_path).parent_path().string());
    }
    target_ = target;
    path_ = target.parent_path() /
            fmt::format("{}{:08x}.partial", pending_prefix(target), std::random_device()());
    if (!error) descriptor_ = open(path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor_ < 0) {
      throw out_of_resources("cannot write {}: {}", final_path,
                             error ? error.message() : std::strerror(errno));
    }
  }
  try {
    path_ = world.broadcast(path_);
  } catch (const Refusal&) {
    if (descriptor_ >= 0) unlink(path_.c_str());
    throw;
  }
  replace_pending_path(nullptr, path_.c_str());
}

PendingFile::~PendingFile() {
  if (appending_.valid()) appending_.wait();
  if (descriptor_ >= 0) close(descriptor_);
  if (!target_.empty()) unlink(path_.c_str());
  replace_pending_path(path_.c_str(), nullptr);
}

void PendingFile::fail() const { throw fault("cannot write {}: {}", final_path_, std::strerror(errno)); }

void PendingFile::require_space(double bytes) const { require_disk_space(path_, final_path_, bytes); }

void PendingFile::remove_leftovers() const { remove_leftovers_of(final_path_, path_); }

bool PendingFile::open_on_this_rank() {
  if (descriptor_ < 0)
    descriptor_ = open(OpenFolder(path_).short_path().c_str(), O_WRONLY | O_CLOEXEC | O_NOFOLLOW);
  return descriptor_ >= 0;
}

void PendingFile::write(int64_t& offset, std::string_view text) const {
  while (!text.empty()) {
    const ssize_t written = pwrite(descriptor_, text.data(), text.size(), offset);
    if (written < 0 && errno != EINTR) fail();
    text.remove_prefix(std::max<ssize_t>(written, 0));
    offset += std::max<ssize_t>(written, 0);
  }
}

void PendingFile::write_at(int64_t offset, const std::vector<std::string>& pieces) {
  if (total_size(pieces) == 0) return;
  // Without a lock on the range an NFS client may send whole pages, and so wipe out a neighbour's bytes.
  struct flock range {};
  range.l_type = F_WRLCK;
  range.l_whence = SEEK_SET;
  range.l_start = offset;
  range.l_len = total_size(pieces);
  static_cast<void>(fcntl(descriptor_, F_SETLK, &range));
  for (const std::string& piece : pieces) write(offset, piece);
  range.l_type = F_UNLCK;
  static_cast<void>(fcntl(descriptor_, F_SETLK, &range));
}

void PendingFile::append_meanwhile(std::vector<std::string> pieces) {
  if (appending_.valid()) appending_.get();
  if (!behind_) behind_.emplace(path_);
  const int64_t start = std::exchange(end, end + total_size(pieces));
  appending_ = std::async(std::launch::async, [this, start, own = std::move(pieces)] {
    for (int64_t offset = start; const std::string& piece : own) write(offset, piece);
    behind_->note_written(total_size(own));
  });
}

void PendingFile::flush() {
  if (appending_.valid()) appending_.get();
  if (descriptor_ < 0) return;
  // A file that is replaced keeps its permissions, where the file system has any.
  if (struct stat old{}; stat(target_.c_str(), &old) == 0)
    static_cast<void>(fchmod(descriptor_, old.st_mode & 0777));
  if (fsync(descriptor_) != 0 || close(std::exchange(descriptor_, -1)) != 0) fail();
}

void PendingFile::publish() {
  if (rename(path_.c_str(), target_.c_str()) != 0) fail();
  // So that the name outlasts a power cut. Some file systems cannot do this, and the file is whole anyway.
  if (const int folder = open(fs::path(target_).parent_path().c_str(), O_RDONLY | O_CLOEXEC); folder >= 0) {
    static_cast<void>(fsync(folder));
    close(folder);
  }
}

OpenFolder::OpenFolder(const std::string& file) : short_path_(file) {
  std::error_code error;
  const fs::path target = place_of(file, error);
  const fs::path folder = target.parent_path();
  descriptor_ = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (descriptor_ < 0)
    descriptor_ = open(folder.c_str(), O_PATH | O_CLOEXEC);  // It may be written, but not listed.
  if (descriptor_ >= 0)
    short_path_ = fmt::format("/proc/self/fd/{}/{}", descriptor_, target.filename().string());
}

OpenFolder::~OpenFolder() {
  if (descriptor_ >= 0) close(descriptor_);
}

// By delegating, it is released even if the broadcast throws.
FileLock::FileLock(World& world, const std::string& path) : FileLock() {
  if (world.is_root()) take(path);
  path_ = world.broadcast(descriptor_ >= 0 ? path_ : "");
  if (!path_.empty()) replace_pending_path(nullptr, path_.c_str());
}

void FileLock::take(const std::string& path) {
  std::error_code error;
  const fs::path target = place_of(path, error);
  path_ = target.parent_path() / (pending_prefix(target) + "lock");
  // A run that ends removes the file, perhaps between its opening and its locking here.
  for (struct stat locked{}; locked.st_nlink == 0;) {
    if (descriptor_ >= 0) close(descriptor_);
    descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
    if (descriptor_ < 0) return;
    if (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      close(std::exchange(descriptor_, -1));
      throw wrong_usage("{} is in use by another run", path) |
          Remedy{"checkpoint", "wait for that, or give another {}"};
    }
    if (fstat(descriptor_, &locked) != 0) break;
  }
}

FileLock::~FileLock() {
  replace_pending_path(path_.c_str(), nullptr);
  if (descriptor_ < 0) return;
  unlink(path_.c_str());
  close(descriptor_);
}

void require_disk_space(const std::string& path, const std::string& name, double bytes) {
  std::error_code error;
  const fs::space_info space = fs::space(path, error);
  if (error || space.capacity == 0 || bytes <= static_cast<double>(space.available)) return;
  throw out_of_resources("{} would take {}, but its disk has {} free", name, readable_bytes(bytes),
                         readable_bytes(static_cast<double>(space.available)));
}

Refusal cannot_open_on_this_rank(const World& world, const std::string& name) {
  const std::string cause = std::strerror(errno);
  if (world.is_root()) return out_of_resources("cannot write {}: {}", name, cause);
  return out_of_resources(
      "rank {} on {} cannot write {}: {}; it must be on a file system that all hosts share", world.rank(),
      host_name(), name, cause);
}

void remove_leftovers_of(const std::string& final_path, const std::string& own) {
  std::error_code error;
  const fs::path target = place_of(final_path, error);
  const std::string prefix = pending_prefix(target);
  for (const fs::path& path : fs::directory_iterator(target.parent_path(), error)) {
    if (path.filename().string().starts_with(prefix) && path.extension() == ".partial" && path != own)
      fs::remove(path, error);
  }
}

void remove_pending_files() {
  for (const auto& slot : pending_paths) {
    if (const char* path = slot) unlink(path);
  }
}

}  // namespace rankwise::io
