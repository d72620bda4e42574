// A graph for the jobs that need its lists of edges.
#pragma once

#include "src/apsp/sparse_graph.hpp"
#include "src/core/base/context.hpp"

namespace rankwise::apsp {

struct ListedGraph {
  /// Collective.
  ListedGraph(const JobContext& started, Graph given);
  ListedGraph(const ListedGraph&) = delete;
  ListedGraph& operator=(const ListedGraph&) = delete;

  int64_t vertices() const { return graph.vertices.size(); }
  /// Collective. As shortest paths have it, and its survey. Refuses a negative cycle.
  std::pair<SparseGraph, Survey> in_steps(std::optional<double> grid) const;
  std::string describe(std::string_view method) const;

  JobContext context;
  Graph graph;
  const EdgeList& list;
};

}  // namespace rankwise::apsp
