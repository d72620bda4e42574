// Minimal cost-complexity pruning (Breiman, Friedman, Olshen and Stone, 1984).
#pragma once

#include "rankwise/tree.hpp"

namespace rankwise::tree {

class PruningPath {
 public:
  /// `tree` must outlive it.
  PruningPath(const Tree& tree, const TreeKind& kind);

  const NodeOutcomes& outcomes() const { return outcomes_; }
  /// The least alpha at which a node has no children. It is never less than for those, and an alpha of 0
  /// prunes nothing.
  double alpha_of(int64_t node) const { return alphas_[node]; }

  /// In ascending order: the geometric means of neighbouring alphas at which the tree changes, and the last.
  std::vector<double> alphas_to_try() const;
  Tree pruned(double alpha) const;

 private:
  const Tree& tree_;
  NodeOutcomes outcomes_;
  std::vector<double> alphas_;
};

}  // namespace rankwise::tree
