// Predecessors and paths, derived from finished distances.
#pragma once

#include "kernels/apsp/predecessors.hpp"
#include "src/apsp/solution.hpp"
#include "src/apsp/staging.hpp"

namespace rankwise::apsp {

class PredecessorTracer {
 public:
  static constexpr int64_t bytes_per_cell = (1 + search_cells_per_vertex) * sizeof(int32_t);

  PredecessorTracer(const JobContext& context, const Adjacency& edges, int64_t most_rows, int64_t vertices);

  /// In host memory until the next call.
  Block trace(const DistanceRows& rows) const;

 private:
  JobContext context_;
  Adjacency edges_;
  Staging staging_;
  Buffer<int32_t> scratch_;
};

struct Route {
  std::vector<int64_t> vertices;
  std::vector<double> distances;
};

/// Collective. From the only source. Empty if there is no path.
Route find_route(const JobContext& context, const Task& task, Solution& solution, int64_t to);

}  // namespace rankwise::apsp
