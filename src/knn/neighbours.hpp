// Nearest neighbours over ranks. Each searches its shard for every query, and merges the lists of some.
#pragma once

#include <functional>

#include "src/core/base/context.hpp"
#include "src/knn/plan.hpp"

namespace rankwise::knn {

struct PointSource {
  const Array::Description& array;  ///< For messages.
  /// Some rows, counted from the first that is used, in device memory. They stay until the next call.
  std::function<Block(Range)> fetch;
};

/// A rank's share of the answers to a batch of queries, in device memory. Shares follow in rank order.
struct Found {
  Range queries;
  Buffer<int64_t> neighbours;
  Buffer<double> distances;
};

/// Collective. All ranks call `take` for each batch, in order. Refuses coordinates that are missing or too
/// large, before the first call.
void find_neighbours(const JobContext& context, const Problem& problem, const Plan& plan,
                     const PointSource& data, const PointSource& queries,
                     const std::function<void(Found)>& take, int64_t first_query = 0);

}  // namespace rankwise::knn
