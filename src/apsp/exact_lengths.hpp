// The lengths of edges as integers, without rounding any.
#pragma once

#include "src/apsp/graph.hpp"

namespace rankwise::apsp {

struct ExactLengths {
  std::vector<int128> steps;  ///< Of the edges that are no loops, in order.
  double step = 1;

  /// A float counts as the shortest decimal that gives it back. None is negative. Refuses lengths of which a
  /// path's sum could pass 2^126 steps.
  static ExactLengths of(const Graph& graph, const EdgeList& list);
};

}  // namespace rankwise::apsp
