// A graph for the jobs that search its lists of edges on the CPU.
#pragma once

#include "src/apsp/sparse_graph.hpp"
#include "src/core/base/session.hpp"

namespace rankwise::apsp {

struct ListedGraph {
  /// Collective. Starts the session, and refuses weights that cannot be used.
  ListedGraph(Session& session, Graph given, std::optional<double> grid);
  ListedGraph(const ListedGraph&) = delete;
  ListedGraph& operator=(const ListedGraph&) = delete;

  int64_t vertices() const { return graph.vertices.size(); }
  /// Refuses a negative cycle.
  SparseGraph in_steps() const { return {problem, list, survey}; }
  std::string describe(std::string_view method) const;

  JobContext context;
  Graph graph;
  const EdgeList& list;
  std::unique_ptr<WeightSource> weights;
  Problem problem;
  Survey survey;
};

}  // namespace rankwise::apsp
