// Predecessors and paths, derived from finished distances.
#pragma once

#include "kernels/apsp/predecessors.hpp"
#include "rankwise/paths.hpp"
#include "src/apsp/solution.hpp"
#include "src/apsp/staging.hpp"

namespace rankwise::apsp {

class PredecessorTracer {
 public:
  static constexpr int64_t bytes_per_cell = (1 + search_cells_per_vertex) * sizeof(int32_t);

  PredecessorTracer(const JobContext& context, const Adjacency& edges, int64_t most_rows, int64_t vertices,
                    Location wanted = Location::host);

  /// Where it is wanted, until the next call.
  Block trace(const DistanceRows& rows) const;

 private:
  JobContext context_;
  Adjacency edges_;
  Staging staging_;
  Buffer<int32_t> scratch_;
};

using Route = PathResult::Path;

/// Collective. For each pair of vertices, the first of which is among the sources. Those ascend. A route is
/// empty if there is no path.
std::vector<Route> find_routes(const JobContext& context, const Task& task, Solution& solution,
                               const std::vector<std::pair<int64_t, int64_t>>& ends);

}  // namespace rankwise::apsp
