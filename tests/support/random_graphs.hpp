// Seeded graphs, and their distances by the obvious method.
#pragma once

#include <random>
#include <utility>

#include "src/apsp/graph.hpp"

namespace rankwise::apsp {

inline constexpr int64_t far = std::numeric_limits<int64_t>::max();

struct Recipe {
  int64_t vertices;
  int64_t heaviest;
  int64_t edges_per_vertex;
  int64_t heights = 0;  ///< Adding height[from] - height[to] makes weights negative, and no cycle.
};

inline Graph random_graph(const Recipe& recipe) {
  std::mt19937_64 random(recipe.vertices);
  std::vector<int64_t> height(recipe.vertices);
  for (int64_t& each : height) each = static_cast<int64_t>(random() % (recipe.heights + 1));
  EdgeList list{type_of<int64_t>, {}};
  for (int64_t from = 0; from < recipe.vertices; ++from) {
    for (int64_t to = 0; to < recipe.vertices; ++to) {
      if (static_cast<int64_t>(random() % recipe.vertices) >= recipe.edges_per_vertex) continue;
      list.edges.push_back(
          {from, to, static_cast<int64_t>(random() % (recipe.heaviest + 1)) + height[from] - height[to]});
    }
  }
  return {"random", {recipe.vertices}, std::move(list)};
}

inline std::vector<int64_t> bellman_ford(const Graph& graph, int64_t source) {
  std::vector<int64_t> distances(graph.vertices.size(), far);
  distances[source] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Edge& edge : std::get<EdgeList>(graph.weights).edges) {
      if (distances[edge.from] == far || distances[edge.from] + edge.weight >= distances[edge.to]) continue;
      distances[edge.to] = distances[edge.from] + edge.weight;
      changed = true;
    }
  }
  return distances;
}

}  // namespace rankwise::apsp
