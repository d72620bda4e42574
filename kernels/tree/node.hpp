// The nodes of a tree, and the way of a row through them.
#pragma once

#include "kernels/runtime/range.hpp"
#include "rankwise/types.hpp"

namespace rankwise::tree {

using Node = TreeNode;
using Outcome = TreeOutcome;

/// Other trees may share its lists.
struct TreeView {
  const Node* nodes;
  const Outcome* outcomes;
  int64_t root;
  /// Null in CART. In ID3: what leads to each node from its parent, and where the outcomes of each node
  /// start, since a row may end at any.
  const double* values;
  const int64_t* outcome_starts;

  static constexpr int64_t binary_branch(const Node& node, double value, bool is_category) {
    const int64_t side = static_cast<int>(value > node.threshold) |
                         (static_cast<int>(is_category) & static_cast<int>(value < node.threshold));
    return value != value ? node.missing : side;  // NOLINT(misc-redundant-expression): true of NaN alone
  }

  /// In ID3, the child that takes this value of the node's feature, or -1.
  constexpr int64_t branch_by_value(const Node& node, double value) const {
    if (value != value) return node.missing;  // NOLINT(misc-redundant-expression)
    int64_t begin = 0;
    for (int64_t end = node.count; begin < end;) {
      const int64_t middle = (begin + end) / 2;
      const bool is_lower = values[node.first + middle] < value;
      (is_lower ? begin : end) = middle + (is_lower ? 1 : 0);
    }
    return begin < node.count && values[node.first + begin] == value ? begin : -1;
  }

  constexpr Range outcomes_of(int64_t node) const {
    return outcome_starts != nullptr ? Range{outcome_starts[node], outcome_starts[node + 1]}
                                     : Range{0, nodes[node].count}.shifted(nodes[node].first);
  }
};

}  // namespace rankwise::tree
