// Trees as lists that are equal only if all their bits are.
#pragma once

#include <bit>

#include "rankwise/tree.hpp"

namespace rankwise::testing {

inline std::vector<std::array<int64_t, 5>> bits_of_trees(const std::vector<Tree>& trees) {
  std::vector<std::array<int64_t, 5>> bits;
  const auto of = [](double number) { return std::bit_cast<int64_t>(number); };
  for (const Tree& tree : trees) {
    for (const TreeNode& node : tree.nodes)
      bits.push_back({node.feature, node.count, node.first, node.missing, of(node.threshold)});
    for (const TreeOutcome& outcome : tree.outcomes) bits.push_back({of(outcome.value), of(outcome.weight)});
    for (const double value : tree.values) bits.push_back({of(value)});
  }
  return bits;
}

}  // namespace rankwise::testing
