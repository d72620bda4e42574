// A caller's matrix or edges as a graph.
#pragma once

#include "rankwise/paths.hpp"
#include "src/apsp/graph.hpp"
#include "src/core/base/session.hpp"

namespace rankwise::apsp {

struct GivenGraph {
  Graph graph;
  Location location;  ///< Where results go.
};

/// Both are collective, and refuse graphs that differ between the ranks.
GivenGraph open_graph(Session& session, const Input& matrix, const PathOptions& options);
GivenGraph open_graph(Session& session, const Edges& edges, const PathOptions& options);

}  // namespace rankwise::apsp
