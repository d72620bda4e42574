// Shortest-path trees from finished distances, by breadth-first search over the edges on shortest paths.
// Predecessors that are carried through blocked rounds instead can loop on cycles of length zero.
#pragma once

#include "kernels/apsp/adjacency.hpp"
#include "kernels/apsp/distance.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::apsp {

inline constexpr int32_t no_predecessor = -9999;

/// A search keeps a queue, and the number of edges to each vertex.
inline constexpr int64_t search_cells_per_vertex = 2;

/// Of the shortest paths takes one with the fewest edges, and then the lowest predecessor.
/// `scratch` has `search_cells_per_vertex` cells for each cell of `predecessors`.
void trace_predecessors(Stream& stream, const DistanceRows& distances, const Adjacency& edges,
                        Matrix<int32_t> predecessors, Span<int32_t> scratch);

namespace gpu {
decltype(apsp::trace_predecessors) trace_predecessors;
}

}  // namespace rankwise::apsp
