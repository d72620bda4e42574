// Shortest paths between all pairs of vertices. Every rank passes the whole graph.
//
//   auto paths = rankwise::shortest_paths(context, {vertices, from, to, weights}, {.undirected = true});
#pragma once

#include "rankwise/context.hpp"
#include "rankwise/options.hpp"
#include "rankwise/source.hpp"

namespace rankwise {

/// Of parallel edges the lightest counts. A weight of 0 is an edge, and one of +infinity is none.
struct Edges {
  int64_t vertices = 0;
  View from;  ///< Integers from 0, as are the next.
  View to;
  std::optional<View> weights = {};  ///< By default all are 1.
};

/// A row for each of this rank's sources, where the graph lies. The ranks share the sources in order.
struct PathResult {
  std::vector<int64_t> sources;
  Tensor distances;     ///< float64 [source][vertex], with infinity where there is no path. Not in a summary.
  Tensor predecessors;  ///< int32 [source][vertex], if asked for. -9999 where there is none.

  // [source], over the other vertices that it reaches.
  Tensor reachable;     ///< int64.
  Tensor eccentricity;  ///< float64, as is the next.
  Tensor distance_sum;
};

/// Collective. `matrix` is square, with the weight from row to column. 0, +infinity and missing values are no
/// edges.
RANKWISE_API PathResult shortest_paths(Context& context, const Input& matrix,
                                       const PathOptions& options = {});

/// Collective.
RANKWISE_API PathResult shortest_paths(Context& context, const Edges& edges, const PathOptions& options = {});

}  // namespace rankwise
