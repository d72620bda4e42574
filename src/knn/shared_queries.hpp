// Any stretch of the queries, on every rank at once.
#pragma once

#include "src/knn/neighbours.hpp"

namespace rankwise::knn {

/// Each rank reads one share of them. The setting's plan is that of `Problem::of_one_shard`.
class SharedQueries {
 public:
  /// Collective.
  SharedQueries(const SearchSetting& setting, const OpenQueries& open);

  ArrayPoints& points() const { return points_; }

  /// Collective. Gives `body` a search of no rows and without lists. Flawed queries are noted.
  void with(Range queries, const std::function<void(const Search&)>& body) const;
  /// Calls `body` for each piece of this rank's shard.
  void in_pieces(Search search, const std::function<void(const Search&)>& body) const;

 private:
  Range share(int rank) const;

  const SearchSetting& setting_;
  ArrayPoints& points_;
};

}  // namespace rankwise::knn
