// Takes vertices out of a graph and joins their neighbours, which keeps the distances among the rest. Where
// separators are small, as in roads, few such shortcuts are needed and almost no core is left.
#pragma once

#include "src/apsp/sparse_graph.hpp"

namespace rankwise::apsp {

/// As `ContractionHierarchy` has it, in host memory.
struct Hierarchy {
  std::vector<int32_t> places;
  std::vector<Range> levels;
  Range core;
  EdgeLists up;
  EdgeLists down;
};

/// Stops when that no longer pays. Reading an edge in a round of the core costs `steps_per_edge` of its own
/// steps. The result does not depend on `threads`.
Hierarchy eliminate(const SparseGraph& graph, double steps_per_edge, int threads);

}  // namespace rankwise::apsp
