#include "src/tree/flaws.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/tree/level.hpp"

namespace rankwise::tree {
namespace {

bool split_fits(const Tree& tree, const Node& node) {
  if (node.feature < 0 || node.feature >= tree.columns()) return false;
  if (tree.algorithm == Algorithm::cart)
    return node.children == 2 && (node.missing == 0 || node.missing == 1);
  if (node.missing != -1 && node.missing != node.children - 1) return false;
  const auto values =
      std::span(tree.values).subspan(node.first_child, node.children - (node.missing >= 0 ? 1 : 0));
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end() &&
         std::ranges::none_of(values, [](double value) { return std::isnan(value); });
}

bool counts_add_up(const Tree& tree, int64_t parent) {
  const Node& node = tree.nodes[parent];
  for (int64_t label = 0; label < tree.classes; ++label) {
    int64_t sum = 0;
    for (int64_t child = 0; child < node.children; ++child)
      sum += tree.counts_of(node.first_child + child)[label];
    if (sum != tree.counts_of(parent)[label]) return false;
  }
  return true;
}

}  // namespace

std::string find_flaw(const Tree& tree) {
  if (static_cast<size_t>(tree.algorithm) >= algorithm_names.size() ||
      static_cast<size_t>(tree.criterion) >= criterion_names.size())
    return "its algorithm or its criterion is unknown";
  if (tree.nodes.empty() || tree.values.size() != tree.nodes.size() ||
      int128{tree.size()} * tree.classes != std::ssize(tree.counts))
    return "its lists do not fit its nodes";
  if (!std::ranges::all_of(tree.counts, [](int64_t count) { return count >= 0 && count <= most_rows; }))
    return "a count is impossible";
  int64_t next_child = 1;
  for (int64_t index = 0; index < tree.size(); ++index) {
    const Node& node = tree.nodes[index];
    if (index >= next_child) return fmt::format("node {} has no parent", index);
    if (tree.rows_of(index) == 0) return fmt::format("node {} has no rows", index);
    if (node.children == 0) continue;
    if (node.first_child != next_child || node.children < 2 || node.children > tree.size() - next_child)
      return fmt::format("the children of node {} are out of place", index);
    if (!split_fits(tree, node)) return fmt::format("the split of node {} is impossible", index);
    if (!counts_add_up(tree, index)) return fmt::format("the counts below node {} do not add up", index);
    next_child += node.children;
  }
  return "";
}

}  // namespace rankwise::tree
