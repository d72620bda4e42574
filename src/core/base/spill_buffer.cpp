#include "src/core/base/spill_buffer.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "kernels/runtime/error.hpp"
#include "src/core/base/host.hpp"

namespace rankwise {
namespace {

Allocation map_scratch_file(int64_t bytes, std::string folder) {
  const std::string size = "of " + readable_bytes(bytes);
  const int file = open_scratch_file(folder, size);
  // Its blocks are taken now, since a full disk would later show only as a signal.
  int error = posix_fallocate(file, 0, bytes);
  void* const address =
      error == 0 ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : nullptr;
  if (address == MAP_FAILED) error = errno;
  close(file);
  if (error != 0) throw no_scratch_file(folder, size, std::strerror(error)) | more_memory();
  return {static_cast<std::byte*>(address), [bytes](std::byte* mapped) { munmap(mapped, bytes); }};
}

}  // namespace

Refusal no_scratch_file(const std::string& folder, const std::string& which, const std::string& cause) {
  return out_of_resources("cannot put a scratch file {} in {} on {}: {}", which,
                          folder.empty() ? "the temporary folder" : folder, host_name(), cause) |
         Remedy{"scratch", "name another folder with {}"};
}

int open_scratch_file(std::string& folder, const std::string& which) {
  std::error_code unfound;
  if (folder.empty()) folder = std::filesystem::temp_directory_path(unfound);
  if (unfound) throw no_scratch_file(folder, which, unfound.message());
  std::string path = folder + "/rankwise-scratch-XXXXXX";
  const int file = mkostemp(path.data(), O_CLOEXEC);
  if (file < 0 || unlink(path.c_str()) != 0) throw no_scratch_file(folder, which, std::strerror(errno));
  return file;
}

SpillBuffer::SpillBuffer(int64_t bytes, int64_t room, const std::string& folder)
    : bytes_(bytes), is_spilled_(bytes > std::max<int64_t>(room, 0)) {
  memory_ = is_spilled_ ? map_scratch_file(bytes, folder) : make_cpu_stream(1)->allocate(bytes);
}

void SpillBuffer::page_out(const void* begin, const void* end) const {
  if (!is_spilled_) return;
  // The kernel maps the neighbours of a page that is read, so some before `begin` may have come back.
  constexpr int64_t neighbourhood = 2 << 20;
  const int64_t first = (static_cast<const std::byte*>(begin) - data()) / neighbourhood * neighbourhood;
  // Only a hint: the pages stay valid either way.
  static_cast<void>(
      madvise(data() + first, static_cast<const std::byte*>(end) - data() - first, MADV_DONTNEED));
}

}  // namespace rankwise
