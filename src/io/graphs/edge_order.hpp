// From edges as a file lists them to a graph.
#pragma once

#include "src/io/graphs/graph.hpp"

namespace rankwise::io {

/// An empty list that can grow to `count` edges. Its pages are huge, and so quick to get.
std::vector<apsp::Edge> room_for_edges(int64_t count);
std::vector<apsp::Edge> blank_edges(int64_t count);

/// Replaces the ends of `edges` by their places among the ids, which it returns. `ids` are further ones.
std::vector<int64_t> number_ids(std::vector<apsp::Edge>& edges, std::vector<int64_t> ids);

/// Sorts the edges, and keeps the lightest of parallel ones.
Graph graph_of_edges(const std::string& name, Vertices vertices, EdgeList list, int threads);

}  // namespace rankwise::io
