#include "src/io/checkpoints/checkpoint_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <bit>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "comm/partition.hpp"
#include "src/io/checkpoints/fingerprint.hpp"

namespace rankwise::io {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view checkpoint_signature = "rankwise checkpoint\n";
constexpr int64_t checkpoint_version = 1;
// Small enough to stay in the cache between reading and checksum.
constexpr int64_t bytes_per_turn = 1 << 20;

/// A commit changes only the first sector, which a disk writes whole or not at all.
struct CheckpointHeader {
  std::array<char, 24> signature{};
  int64_t version = checkpoint_version;
  uint64_t own_checksum = 0;  ///< Of the header with 0 in this place.
  uint64_t rows_checksum = 0;
  Checkpoint::State state;
  std::array<char, 432> unused{};
  std::array<char, 3584> identity{};

  uint64_t checksum() const {
    CheckpointHeader copy = *this;
    copy.own_checksum = 0;
    return checksum_of_rows(&copy, {0, 1}, sizeof copy);
  }
};

constexpr int64_t checkpoint_header_bytes = 4096;
static_assert(sizeof(CheckpointHeader) == checkpoint_header_bytes);
static_assert(std::endian::native == std::endian::little);

/// Empty if there is no file.
std::string first_bytes_of(const std::string& path) {
  const OpenFolder seen_afresh(path);  // Another host may have written it a moment ago.
  std::error_code error;
  if (!fs::exists(path, error)) return "";
  std::ifstream file(path, std::ios::binary);
  if (!file) throw bad_input("cannot read {}: {}", path, std::strerror(errno));
  std::string bytes(checkpoint_header_bytes, '\0');
  bytes.resize(file.read(bytes.data(), checkpoint_header_bytes).gcount());
  if (!bytes.starts_with(checkpoint_signature)) {
    throw bad_input("{} is not a checkpoint, or is damaged", path) |
        Remedy{"checkpoint", "remove it, or give {} another name"};
  }
  return bytes;
}

}  // namespace

CheckpointFile::CheckpointFile(World& world, std::string path, CheckpointOptions options)
    : world_(world), path_(std::move(path)), options_(std::move(options)) {
  const std::string header = world.broadcast(world.is_root() ? first_bytes_of(path_) : "");
  if (header.empty()) {
    start_anew();
  } else {
    read_header(header);
    const PendingFile proof_that_the_folder_can_be_written(world, path_);
    open_on_all_ranks();
  }
}

CheckpointFile::~CheckpointFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void CheckpointFile::read_header(const std::string& bytes) {
  CheckpointHeader header;
  if (bytes.size() < sizeof header) throw damaged("it is cut short");
  std::memcpy(static_cast<void*>(&header), bytes.data(), sizeof header);
  if (header.own_checksum != header.checksum()) throw damaged("its header does not match its checksum");
  if (header.version > checkpoint_version)
    throw bad_input("{} was written by a later release of rankwise; resume it with that", path_);
  state_ = header.state;
  if (state_.rows < 1 || state_.row_bytes < 1 || header.identity.front() == '\0')
    throw damaged("its header is impossible");
  committed_checksum_ = header.rows_checksum;
  identity_.assign(header.identity.begin(), std::ranges::find(header.identity, '\0'));
}

void CheckpointFile::open_on_all_ranks() {
  if (descriptor_ >= 0) close(descriptor_);
  const std::string& path = pending_ ? pending_->path() : path_;
  const OpenFolder seen_afresh(path);  // The root may have put another file under this name.
  descriptor_ = open(path.c_str(), O_RDWR | O_CLOEXEC);
  if (descriptor_ < 0) throw cannot_open_on_this_rank(world_, path_);
  world_.agree();
}

void CheckpointFile::claim(const Identity& identity) {
  std::istringstream saved(identity_);
  std::string lines;
  for (const auto& [name, value] : identity) {
    const std::string own = fmt::format("{} = {}", name, value);
    lines += own + '\n';
    std::string theirs;
    if (std::getline(saved, theirs) && theirs != own) {
      throw bad_input(
          "{} is the checkpoint of another run: it has '{}', and this one '{}'; give the same inputs and "
          "options, or remove it to start again",
          path_, theirs, own);
    }
  }
  if (state_.rows > 0 && lines != identity_) throw damaged("it does not say which run it is of");
  if (state_.rows > 0) refresh();
  identity_ = lines;
  since_save_ = {};
}

Checkpoint::Due CheckpointFile::what_is_due(bool is_finished) {
  return options_.should_stop(is_finished)         ? Due::stop
         : since_save_.seconds() >= options_.every ? Due::save
                                                   : Due::nothing;
}

void CheckpointFile::refresh() {
  const auto phase = world_.timings().during(Phase::read);
  open_on_all_ranks();  // NFS shows the writes of other hosts only to a file that is opened after them.
  const int64_t row_bytes = state_.row_bytes;
  if (int128{state_.rows} * row_bytes > lseek(descriptor_, 0, SEEK_END) - checkpoint_header_bytes)
    throw damaged("it is cut short");
  std::vector<std::byte> packed;
  uint64_t sum = 0;
  const Range own = Partition(state_.rows, world_.size()).share(world_.rank());
  for (const Range rows : own.pieces(ceil_div(bytes_per_turn, row_bytes))) {
    packed.resize(rows.size() * row_bytes);
    read(rows.begin * row_bytes, packed);
    sum += checksum_of_rows(packed.data(), rows, row_bytes);
  }
  if (join_checksums(world_, sum) != committed_checksum_)
    throw damaged("its rows do not match their checksum");
}

void CheckpointFile::start_anew() {
  if (pending_) return;
  if (freeing_.valid()) freeing_.get();
  pending_ = std::make_unique<PendingFile>(world_, path_);
  open_on_all_ranks();
}

void CheckpointFile::reserve(double bytes) {
  if (world_.is_root()) require_disk_space(pending_ ? pending_->path() : path_, path_, bytes);
}

void CheckpointFile::write(int64_t offset, std::span<const std::byte> rows, int64_t row_bytes) {
  own_checksum_ += checksum_of_rows(
      rows.data(), Range{0, std::ssize(rows) / row_bytes}.shifted(offset / row_bytes), row_bytes);
  offset += checkpoint_header_bytes;
  write_bytes(rows, offset);
  // Only a hint, with which the disk works while the next rows are prepared.
  static_cast<void>(sync_file_range(descriptor_, offset, std::ssize(rows), SYNC_FILE_RANGE_WRITE));
}

void CheckpointFile::commit(const State& state) {
  options_.before_commit();
  wait_for_disk();
  committed_checksum_ =
      (pending_ ? 0 : committed_checksum_) + join_checksums(world_, std::exchange(own_checksum_, 0));
  state_ = state;
  if (world_.is_root()) {
    CheckpointHeader header{.rows_checksum = committed_checksum_, .state = state};
    checkpoint_signature.copy(header.signature.data(), header.signature.size());
    identity_.copy(header.identity.data(), header.identity.size());
    header.own_checksum = header.checksum();
    write_bytes(std::as_bytes(std::span(&header, 1)), 0);
    wait_for_disk();
    if (pending_) {
      pending_->flush();
      // Freeing a large file takes long. While it is open, that falls to `close` and not to the rename.
      const int replaced = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
      pending_->publish();
      if (replaced >= 0) freeing_ = std::async(std::launch::async, close, replaced);
    }
  }
  world_.agree();
  pending_.reset();
  since_save_ = {};
}

void CheckpointFile::remove_leftovers() const {
  remove_leftovers_of(path_, pending_ ? pending_->path() : "");
}

void CheckpointFile::remove() const {
  std::error_code error;
  fs::remove(fs::weakly_canonical(path_, error), error);
  if (error) throw fault("the output is complete, but {} cannot be removed: {}", path_, error.message());
}

void CheckpointFile::read(int64_t offset, std::span<std::byte> bytes) {
  offset += checkpoint_header_bytes;
  while (!bytes.empty()) {
    const ssize_t count = pread(descriptor_, bytes.data(), bytes.size(), offset);
    if (count == 0) throw damaged("it is cut short");
    if (count < 0) throw bad_input("cannot read {}: {}", path_, std::strerror(errno));
    bytes = bytes.subspan(count);
    offset += count;
  }
}

void CheckpointFile::write_bytes(std::span<const std::byte> bytes, int64_t offset) const {
  // Without a lock, an NFS client may write whole pages back, over the rows of another host. File systems
  // that have no locks do not need one.
  const auto set_lock = [this, offset, length = std::ssize(bytes)](int16_t type) {
    const struct flock range {
      .l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = length, .l_pid = 0
    };
    if (world_.size() > 1) static_cast<void>(fcntl(descriptor_, F_SETLKW, &range));
  };
  set_lock(F_WRLCK);
  while (!bytes.empty()) {
    const ssize_t count = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (count < 0) fail_to_write();
    bytes = bytes.subspan(count);
    offset += count;
  }
  set_lock(F_UNLCK);
}

void CheckpointFile::wait_for_disk() const {
  if (fdatasync(descriptor_) != 0) fail_to_write();
}

Refusal CheckpointFile::damaged(const std::string& how) const {
  return bad_input("the checkpoint {} is damaged: {}; remove it to start again", path_, how);
}

void CheckpointFile::fail_to_write() const {
  throw fault("cannot write {}: {}", path_, std::strerror(errno));
}

}  // namespace rankwise::io
