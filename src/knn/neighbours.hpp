// Nearest neighbours over ranks, a batch of queries at a time. Each rank reads a share of a batch, and gets
// its answers.
#pragma once

#include <functional>

#include "src/knn/setting.hpp"

namespace rankwise::knn {

/// Collective. This rank will fetch these queries, and no others. Those of an earlier call are gone.
using OpenQueries = std::function<ArrayPoints&(const std::vector<Range>&)>;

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

/// A rank's share of the answers to a batch of queries, in device memory. In a search by radius, each pair
/// stands for a query with one neighbour.
struct Found {
  Range queries;
  Buffer<int64_t> neighbours;
  Buffer<double> distances;
};

/// Collective. All ranks call `take` for each batch, in order. Refuses coordinates that are missing or too
/// large, before the first call.
void find_neighbours(const SearchSetting& setting, const OpenQueries& open_queries, const Schedule& schedule,
                     const std::function<void(Found)>& take);

}  // namespace rankwise::knn
