#include "src/io/sources/input_watch.hpp"

#include <sys/stat.h>

#include <fstream>

#include "src/core/base/host.hpp"
#include "src/io/checkpoints/fingerprint.hpp"
#include "src/io/zarr/zarr_store.hpp"

namespace rankwise::io {
namespace {

/// Of some pages from its start to its end. Times and inodes would also tell good copies apart.
uint64_t sampled_checksum(const std::string& path, int64_t bytes, int64_t pages) {
  constexpr int64_t sample_bytes = 4096;
  std::ifstream file(path, std::ios::binary);
  std::string sample(pages * sample_bytes, '\0');
  for (int64_t page = 0; page < pages; ++page) {
    file.clear();
    file.seekg(std::max<int64_t>(0, bytes - sample_bytes) / (pages - 1) * page);
    file.read(&sample[page * sample_bytes], sample_bytes);
  }
  return checksum_of_rows(sample.data(), {0, 1}, std::ssize(sample));
}

}  // namespace

InputWatch::Stamp InputWatch::Stamp::of(const std::string& path) {
  struct stat facts {};
  if (stat(path.c_str(), &facts) != 0) return {};
  return {facts.st_size, facts.st_mtim.tv_sec, facts.st_mtim.tv_nsec, facts.st_ino};
}

void InputWatch::add(World& world, const Source& source) {
  struct Seen {
    int64_t files = 0;
    int64_t bytes = 0;
    uint64_t checksum = 0;
  };
  constexpr int64_t most_sampled_files = 64;
  const std::vector<Source> files = source.files();
  Seen own{std::ssize(files)};
  for (int64_t index = 0; index < own.files; ++index) {
    const std::string path =
        is_zarr(files[index].path) ? zarr_metadata_file(files[index].path) : files[index].path;
    const int64_t bytes = stamps_.try_emplace(path, Stamp::of(path)).first->second.bytes;
    own.bytes += bytes;
    own.checksum += checksum_of_rows(&bytes, {index, index + 1}, sizeof bytes);
    if (world.size() > 1 && index % ceil_div(own.files, most_sampled_files) == 0)
      own.checksum += sampled_checksum(path, bytes, source.is_pattern() ? 3 : 17);
  }
  const std::vector<Seen> all = world.all_gather(own);
  const auto differs = [&](const Seen& each) {
    return each.files != all[0].files || each.checksum != all[0].checksum;
  };
  if (std::ranges::none_of(all, differs)) return;
  require_unchanged();  // which would be the likelier cause
  world.agree();
  if (differs(own)) {
    throw wrong_usage(
        "rank {} on {} sees another {} than rank 0 ({} bytes, against {}); all ranks must read the same "
        "files",
        world.rank(), host_name(), source.path, own.bytes, all[0].bytes);
  }
  world.agree();
}

void InputWatch::require_unchanged() const {
  for (const auto& [path, stamp] : stamps_) {
    if (Stamp::of(path) != stamp)
      throw bad_input("{} has changed while it was being read; run again once nothing writes to it", path);
  }
}

}  // namespace rankwise::io
