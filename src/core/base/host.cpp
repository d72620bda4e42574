#include "src/core/base/host.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstring>
#include <fstream>

#include "kernels/runtime/error.hpp"

namespace rankwise {
namespace {

namespace fs = std::filesystem;

/// The number after the word `key`, or without a key the file's first word. None if that is "max".
std::optional<int64_t> read_number(const fs::path& path, std::string_view key = "") {
  std::ifstream file(path);
  for (std::string word; word != key && file >> word;) {
  }
  int64_t number = 0;
  return file >> number ? std::optional(number) : std::nullopt;
}

struct CgroupLayout {
  const char* controller;
  const char* mount;
  const char* limit;
  const char* in_use;  ///< The entry of memory.stat for what cannot be dropped, as the page cache can.
};

constexpr std::array cgroup_layouts{
    CgroupLayout{"::/", "sys/fs/cgroup", "memory.max", "anon"},
    CgroupLayout{":memory:/", "sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss"}};

void apply_cgroup(const fs::path& folder, const CgroupLayout& layout, HostLimits& limits) {
  if (const auto limit = read_number(folder / layout.limit)) {
    const int64_t left = *limit - read_number(folder / "memory.stat", layout.in_use).value_or(0);
    limits.free_bytes = std::clamp<int64_t>(left, 0, limits.free_bytes);
  }
  double quota = 0;
  double period = 0;
  if (std::ifstream(folder / "cpu.max") >> quota >> period) {
    limits.cores = std::min(quota / period, limits.cores.value_or(quota / period));
  }
}

}  // namespace

std::string host_name() {
  std::array<char, HOST_NAME_MAX + 1> name{};
  if (gethostname(name.data(), HOST_NAME_MAX) != 0)
    throw fault("cannot get the host's name: {}", std::strerror(errno));
  return name.data();
}

int64_t peak_host_bytes() { return 1024 * read_number("/proc/self/status", "VmHWM:").value_or(0); }

std::vector<int> allowed_cores() {
  std::array<cpu_set_t, 8> mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    throw fault("cannot get the cores that this process may use: {}", std::strerror(errno));
  }
  std::vector<int> cores;
  for (int core = 0; core < int{sizeof mask} * CHAR_BIT; ++core) {
    if (CPU_ISSET_S(core, sizeof mask, mask.data())) cores.push_back(core);
  }
  return cores;
}

HostLimits host_limits(const fs::path& root) {
  const auto available = read_number(root / "proc/meminfo", "MemAvailable:");
  if (!available) throw fault("cannot read the free memory from /proc/meminfo");
  HostLimits limits{*available * 1024, std::nullopt};

  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    for (const CgroupLayout& layout : cgroup_layouts) {
      const size_t at = line.find(layout.controller);
      if (at == std::string::npos) continue;
      fs::path folder = root / layout.mount;
      apply_cgroup(folder, layout, limits);
      for (const fs::path& child : fs::path(line.substr(at + std::strlen(layout.controller)))) {
        apply_cgroup(folder /= child, layout, limits);
      }
    }
  }
  return limits;
}

}  // namespace rankwise
