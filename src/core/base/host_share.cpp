#include "src/core/base/host_share.hpp"

#include <algorithm>
#include <set>

#include "comm/binding.hpp"
#include "src/core/base/host.hpp"

namespace rankwise {

HostShare share_host(World& world) {
  const std::vector<std::string> names = world.all_gather_text(host_name());
  const std::vector<std::vector<int>> cores = world.all_gather_lists(allowed_cores());
  std::vector<std::vector<int>> cores_here;
  for (int rank = 0; rank < world.size(); ++rank) {
    if (names[rank] == names[world.rank()]) cores_here.push_back(cores[rank]);
  }

  const auto neighbours = static_cast<int>(cores_here.size());
  const HostLimits limits = host_limits();
  const std::vector<int>& own_cores = cores[world.rank()];
  int threads = share_of_cores(own_cores, cores_here);
  if (limits.cores) threads = std::clamp(static_cast<int>(*limits.cores / neighbours), 1, threads);
  return {static_cast<int>(std::set(names.begin(), names.end()).size()), threads,
          limits.free_bytes / neighbours,
          own_cores.size() == 1 && static_cast<int>(std::thread::hardware_concurrency()) >= 2 * neighbours};
}

}  // namespace rankwise
