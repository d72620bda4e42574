// How many of another index's answers are as near as the true ones.
#pragma once

#include "src/knn/shared_queries.hpp"

namespace rankwise::knn {

/// Every rank holds all answers, and measures those that are in its shard.
class Recall {
 public:
  /// Collective. Refuses another shape, and rows that are not there.
  Recall(Session& session, const Input& answers, const Problem& problem);

  /// Takes this rank's true lists.
  void note(Stream& stream, const Found& found);
  /// Collective, after all of them.
  double measure(const SearchSetting& setting, const OpenQueries& open) const;

 private:
  struct Farthest {
    int64_t query;
    double distance;
  };

  int64_t k_;
  std::vector<int64_t> rows_;  ///< [query][k], with -1 in place of a repeat, and of the query itself.
  std::vector<Farthest> own_;
};

}  // namespace rankwise::knn
