// A graph as the sources that shortest paths take.
#pragma once

#include "rankwise/centrality.hpp"
#include "src/io/graphs/graph.hpp"

namespace rankwise::io {

/// Collective. The library's functions, of a matrix or of edges, whichever the graph has.
PathResult shortest_paths(Context& context, const Graph& graph, int threads, const PathOptions& options,
                          Sink* sink = nullptr);
NearestResult nearest_targets(Context& context, const Graph& graph, int threads, const PathOptions& options);
CentralityResult centrality(Context& context, const Graph& graph, int threads,
                            const CentralityOptions& options);

}  // namespace rankwise::io
