// The edges that paths need, picked from a matrix of weights by its distances.
#pragma once

#include "kernels/apsp/adjacency.hpp"
#include "src/apsp/dense.hpp"

namespace rankwise::apsp {

/// Every edge that lies on a shortest path, on every rank.
class ShortestEdges {
 public:
  /// Collective. Refuses if they do not fit beside the distances and a batch.
  ShortestEdges(const JobContext& context, const Problem& problem, const Distances& distances);

  Adjacency view() const { return {starts_.span(), targets_.span(), weights_.block()}; }

 private:
  Buffer<int64_t> starts_;
  Buffer<int32_t> targets_;
  BlockBuffer weights_;
};

}  // namespace rankwise::apsp
