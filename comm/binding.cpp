#include "comm/binding.hpp"

#include <algorithm>
#include <map>
#include <numeric>

namespace rankwise {

std::vector<GpuBinding> bind_gpus(const std::vector<std::vector<GpuUuid>>& visible_by_rank) {
  std::vector<size_t> order(visible_by_rank.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](size_t rank) { return visible_by_rank[rank].size(); });

  std::vector<GpuBinding> bindings(visible_by_rank.size());
  std::map<GpuUuid, int> users;
  for (const size_t rank : order) {
    const auto& visible = visible_by_rank[rank];
    if (visible.empty()) continue;
    const auto choice = std::ranges::min_element(visible, {}, [&](const GpuUuid& gpu) { return users[gpu]; });
    bindings[rank].ordinal = static_cast<int>(choice - visible.begin());
    ++users[*choice];
  }
  for (const size_t rank : order) {
    GpuBinding& binding = bindings[rank];
    if (binding.ordinal >= 0) binding.sharers = users[visible_by_rank[rank][binding.ordinal]];
  }
  return bindings;
}

int share_of_cores(const std::vector<int>& own_cores, const std::vector<std::vector<int>>& cores_on_host) {
  std::map<int, int> users;
  for (const auto& cores : cores_on_host) {
    for (const int core : cores) ++users[core];
  }
  double share = 1e-6;  // so that thirds add up to one
  for (const int core : own_cores) share += 1.0 / users[core];
  return std::max(1, static_cast<int>(share));
}

}  // namespace rankwise
