// Nearest neighbours over ranks, a batch of queries at a time. Each rank reads a share of a batch, and gets
// its answers.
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

/// Collective. This rank will fetch these queries, and no others.
using OpenQueries = std::function<PointSource(const std::vector<Range>&)>;

/// Which queries each rank brings to each batch.
struct Schedule {
  int64_t queries;
  int64_t batches;
  std::function<Range(int64_t batch, int rank)> share;

  /// Batches follow one another, and so do the shares of each.
  static Schedule in_order(Range queries, int64_t at_once, int ranks);
  /// Each rank brings those of its own shard, unless the shards are very uneven.
  static Schedule by_shards(const std::vector<Range>& shards, int64_t at_once);
};

/// A rank's share of the answers to a batch of queries, in device memory.
struct Found {
  Range queries;
  Buffer<int64_t> neighbours;
  Buffer<double> distances;
};

/// Collective. All ranks call `take` for each batch, in order. Refuses coordinates that are missing or too
/// large, before the first call.
void find_neighbours(const JobContext& context, const Problem& problem, const Plan& plan,
                     const PointSource& data, const OpenQueries& open_queries, const Schedule& schedule,
                     const std::function<void(Found)>& take);

}  // namespace rankwise::knn
