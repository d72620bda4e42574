// A finished tree in host memory.
#pragma once

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "kernels/tree/node.hpp"
#include "kernels/tree/scores.hpp"

namespace rankwise::tree {

struct Tree {
  int64_t classes = 0;
  std::vector<Node> nodes;
  std::vector<double> values;   ///< [node], as in `TreeView`. NaN in CART.
  std::vector<int64_t> counts;  ///< [node][class], of the training rows.

  int64_t size() const { return std::ssize(nodes); }
  int64_t leaves() const { return std::ranges::count(nodes, 0, &Node::children); }

  std::span<const int64_t> counts_of(int64_t node) const {
    return std::span(counts).subspan(node * classes, classes);
  }
  int64_t rows_of(int64_t node) const {
    return std::accumulate(counts_of(node).begin(), counts_of(node).end(), int64_t{0});
  }
  /// The share of each class among the node's rows.
  void write_shares(int64_t node, double* shares) const {
    const auto all = static_cast<double>(rows_of(node));
    std::ranges::transform(counts_of(node), shares,
                           [&](int64_t count) { return static_cast<double>(count) / all; });
  }
  /// Of equally common classes, the lowest.
  int64_t majority(int64_t node) const {
    return std::ranges::max_element(counts_of(node)) - counts_of(node).begin();
  }

  /// The nodes at each depth.
  std::vector<Range> levels() const {
    std::vector<Range> found;
    for (Range level{0, 1}; !level.empty();) {
      found.push_back(level);
      level.begin = level.end;
      for (int64_t node = found.back().begin; node < level.begin; ++node) level.end += nodes[node].children;
    }
    return found;
  }
};

/// With what it takes to lead rows through it.
struct TrainedTree {
  Algorithm algorithm = Algorithm::cart;
  Criterion criterion = Criterion::gini;
  std::vector<uint8_t> are_categories;  ///< [column].
  Tree tree = {};

  int64_t columns() const { return std::ssize(are_categories); }
};

}  // namespace rankwise::tree
