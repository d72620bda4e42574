// Predecessors and paths, derived from finished distances.
#pragma once

#include "kernels/apsp/predecessors.hpp"
#include "src/apsp/dense.hpp"
#include "src/run/staging.hpp"

namespace rankwise::apsp {

/// Every edge that lies on a shortest path, on every rank.
class ShortestEdges {
 public:
  /// Collective. Refuses if they do not fit beside the distances and a batch.
  ShortestEdges(const Context& context, const Problem& problem, const Distances& distances);

  TightEdges view() const { return {starts_.span(), targets_.span(), weights_.block()}; }

 private:
  Buffer<int64_t> starts_;
  Buffer<int32_t> targets_;
  BlockBuffer weights_;
};

class PredecessorTracer {
 public:
  static constexpr int64_t bytes_per_cell = (1 + search_cells_per_vertex) * sizeof(int32_t);

  PredecessorTracer(const Context& context, const Distances& distances, const ShortestEdges& edges,
                    int64_t most_rows);

  /// The predecessors from some of this rank's sources, in host memory until the next call.
  Block trace(Range sources) const;

 private:
  Context context_;
  const Distances& distances_;
  TightEdges edges_;
  Staging staging_;
  Buffer<int32_t> scratch_;
};

struct Route {
  std::vector<int64_t> vertices;
  std::vector<double> distances;
};

/// Collective. Empty if there is no path.
Route find_route(const Context& context, const Problem& problem, const Distances& distances, int64_t from,
                 int64_t to);

}  // namespace rankwise::apsp
