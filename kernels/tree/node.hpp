// The nodes of a tree, which are numbered breadth-first, and the way of a row through them.
#pragma once

#include "kernels/primitives/points.hpp"
#include "kernels/runtime/stream.hpp"
#include "rankwise/types.hpp"

namespace rankwise::tree {

using Node = TreeNode;

struct TreeView {
  const Node* nodes;
  const double* values;  ///< In ID3, what leads to each node from its parent. Null in CART.
  const uint8_t* are_categories;

  /// The child that takes this value of the node's feature, or -1.
  constexpr int64_t branch(const Node& node, double value) const {
    if (value != value) return node.missing;  // NOLINT(misc-redundant-expression): true of NaN alone
    if (values == nullptr) {
      const bool is_right =
          value > node.threshold || (are_categories[node.feature] != 0 && value < node.threshold);
      return is_right ? 1 : 0;
    }
    int64_t begin = 0;
    for (int64_t end = node.children; begin < end;) {
      const int64_t middle = (begin + end) / 2;
      const bool is_lower = values[node.first_child + middle] < value;
      (is_lower ? begin : end) = middle + (is_lower ? 1 : 0);
    }
    return begin < node.children && values[node.first_child + begin] == value ? begin : -1;
  }
};

/// For each row, the leaf that it reaches, or the node that has no branch for it.
void descend(Stream& stream, TreeView tree, Points rows, Span<int64_t> ends);

}  // namespace rankwise::tree
