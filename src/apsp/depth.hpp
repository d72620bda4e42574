// How deep a graph is, within a factor of two.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace rankwise::apsp {

/// The most steps from the first of `vertices` in each component to another. All are below `end`.
/// `for_neighbours(vertex, visit)` calls `visit` for each neighbour.
template <class ForNeighbours>
int64_t depth_of(const std::vector<int32_t>& vertices, int64_t end, ForNeighbours for_neighbours) {
  std::vector<int32_t> hops(end, -1);
  std::vector<int32_t> queue;
  int64_t deepest = 0;
  for (const int32_t start : vertices) {
    if (hops[start] >= 0) continue;
    hops[start] = 0;
    queue = {start};
    for (size_t head = 0; head < queue.size(); ++head) {
      const int32_t from = queue[head];
      for_neighbours(from, [&](int32_t to) {
        if (hops[to] >= 0) return;
        hops[to] = hops[from] + 1;
        queue.push_back(to);
      });
    }
    deepest = std::max<int64_t>(deepest, hops[queue.back()]);
  }
  return deepest;
}

}  // namespace rankwise::apsp
