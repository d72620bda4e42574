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

/// Collective. From the only source. Empty if there is no path.
Route find_route(const JobContext& context, const Task& task, Solution& solution, int64_t to);

}  // namespace rankwise::apsp
