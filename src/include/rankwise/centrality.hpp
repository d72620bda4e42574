// How central each vertex and edge of a graph is, by its shortest paths. Every rank passes the whole graph.
//
//   auto found = rankwise::centrality(context, {vertices, from, to, weights}, {.undirected = true});
#pragma once

#include "rankwise/paths.hpp"

namespace rankwise {

struct CentralityOptions {
  bool closeness = true;
  bool harmonic = true;
  bool betweenness = true;
  bool edges = false;  ///< Whether to find their betweenness too.
  // The rest are as for shortest paths.
  bool undirected = false;
  bool zero_edges = false;
  std::optional<double> grid = {};
  Checkpoint* checkpoint = nullptr;
};

/// Whole on every rank, and as NetworkX defines them by default. What was not asked for is empty.
struct CentralityResult {
  std::vector<double> closeness;
  std::vector<double> harmonic;
  std::vector<double> betweenness;
  /// In the order of their ends, without loops. An undirected edge comes once, from its lower end.
  std::vector<int64_t> edge_source;
  std::vector<int64_t> edge_target;
  std::vector<double> edge_betweenness;
  double step = 1;
  bool is_weighted = false;  ///< Whether any edge weighs other than 1.
};

/// Collective. Weights are lengths. None may be negative, and for betweenness none 0.
RANKWISE_API CentralityResult centrality(Context& context, const Input& matrix,
                                         const CentralityOptions& options = {});
RANKWISE_API CentralityResult centrality(Context& context, const Edges& edges,
                                         const CentralityOptions& options = {});

}  // namespace rankwise
