// What this process may use of its host.
#pragma once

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

struct HostLimits {
  int64_t free_bytes = 0;
  std::optional<double> cores;  ///< A cgroup's quota of CPU time.
};

/// What is free, within the limits of this process's cgroup and of those above it. `root` is where /proc
/// and /sys are found.
HostLimits host_limits(const std::filesystem::path& root = "/");

}  // namespace rankwise
