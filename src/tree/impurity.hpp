// What the splits of a finished tree have gained.
#pragma once

#include "rankwise/tree.hpp"

namespace rankwise::tree {

/// For each node: the fall in impurity from it to its children, times its share of the tree's weight.
std::vector<double> gains_of(const Tree& tree, const NodeOutcomes& outcomes, TreeCriterion criterion);

/// As scikit-learn's: each tree's add up to 1 before their mean is taken.
std::vector<double> importances_of(const TreeKind& kind, const std::vector<Tree>& trees, int threads);

}  // namespace rankwise::tree
