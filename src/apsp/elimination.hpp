// Takes vertices out of a graph and joins their neighbours, which keeps the distances among the rest. Where
// separators are small, as in roads, few such shortcuts are needed and almost no core is left.
#pragma once

#include "src/apsp/sparse_graph.hpp"

namespace rankwise::apsp {

/// The memory of a `ContractionHierarchy`.
struct Hierarchy {
  Buffer<int32_t> places;
  std::vector<Range> levels;
  Range core;
  DeviceLists up;
  DeviceLists down;

  /// With so many edges up and down together.
  static int64_t bytes(int64_t vertices, int64_t edges, ElementType type);
};

/// Collective. Stops when a level would not repay a rank's `sources`, or not fit `room`, which must hold a
/// hierarchy of the graph's own edges. The result does not depend on the threads or the ranks.
Hierarchy eliminate(const JobContext& context, const SparseGraph& graph, int64_t sources, int64_t room);

}  // namespace rankwise::apsp
