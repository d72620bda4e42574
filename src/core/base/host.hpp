// What this process may use of its host.
#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace rankwise {

std::string host_name();

/// The most that this process has held in RAM.
int64_t peak_host_bytes();

/// The affinity mask.
std::vector<int> allowed_cores();

/// The most that one buffer on the way from or to a file takes of a rank's share of the host's memory.
inline int64_t buffer_bytes_within(int64_t free_bytes) {
  return std::clamp<int64_t>(free_bytes / 16, 32 << 20, 1 << 30);
}

struct HostLimits {
  int64_t free_bytes = 0;
  std::optional<double> cores;  ///< A cgroup's quota of CPU time.
};

/// What is free, within the limits of this process's cgroup and of those above it. `root` is where /proc
/// and /sys are found.
HostLimits host_limits(const std::filesystem::path& root = "/");

}  // namespace rankwise
