// The ways in which ranks answer a batch of queries together.
#pragma once

#include "kernels/knn/lists.hpp"
#include "src/knn/neighbours.hpp"

namespace rankwise::knn {

struct Batch {
  std::vector<Range> shares;  ///< The queries of each rank.
  Block own;                  ///< This rank's, as they are stored.
  Answers answers;            ///< For those.
  /// Is told how many rows of the shard are done.
  std::function<void(int64_t)> tell_progress;
};

/// Collective.
using BatchSearch = std::function<void(const Batch&)>;

/// Each rank searches its shard for all queries, and the lists are merged. The setting must outlive it.
BatchSearch search_in_shards(const SearchSetting& setting);

/// Collective. Each rank keeps k-d trees over a region of space. A query goes to the rank of its region, and
/// from there to those whose regions are near enough.
BatchSearch search_in_regions(const SearchSetting& setting);

}  // namespace rankwise::knn
