// From edges in any order to a graph.
#pragma once

#include "src/core/graph.hpp"

namespace rankwise {

/// Sorts the edges, and keeps the lightest of parallel ones.
Graph graph_of_edges(const std::string& name, Vertices vertices, EdgeList list, int threads);

}  // namespace rankwise
