// The public `Tree`.
#include "rankwise/tree.hpp"

#include <algorithm>
#include <numeric>

namespace rankwise {

int64_t Tree::rows_of(int64_t node) const {
  return std::accumulate(counts_of(node).begin(), counts_of(node).end(), int64_t{0});
}

int64_t Tree::majority(int64_t node) const {
  return std::ranges::max_element(counts_of(node)) - counts_of(node).begin();
}

std::vector<int64_t> Tree::level_ends() const {
  std::vector<int64_t> ends;
  for (int64_t node = 0, end = 1; node < end;) {
    for (ends.push_back(end); node < ends.back(); ++node) end += nodes[node].children;
  }
  return ends;
}

}  // namespace rankwise
