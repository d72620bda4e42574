// A graph as the sources that shortest paths take.
#pragma once

#include "rankwise/paths.hpp"
#include "src/io/graphs/graph.hpp"

namespace rankwise::io {

/// Collective. `rankwise::shortest_paths` of a matrix or of edges, whichever the graph has.
PathResult shortest_paths(Context& context, const Graph& graph, int threads, PathOptions options,
                          Sink* sink = nullptr);

}  // namespace rankwise::io
