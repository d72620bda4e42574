// From edges as a file lists them to a graph.
#pragma once

#include "src/io/graphs/graph.hpp"

namespace rankwise::io {

/// Sorts the edges, and keeps the lightest of parallel ones.
Graph graph_of_edges(const std::string& name, Vertices vertices, EdgeList list, int threads);

}  // namespace rankwise::io
