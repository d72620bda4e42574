// One search of an index, from its options to its result.
#pragma once

#include "src/knn/answers.hpp"

namespace rankwise::knn {

struct Index {
  Space space;
  /// Its `own_rows` and `location` are those of what the caller gave.
  InputArray points;
  Known known;
  bool keeps_trees = false;  ///< As it does beside its own copy of the points.
  std::shared_ptr<const Trees> trees = {};
};

/// Collective, and so is `open_queries`, which gives them afresh each time.
NeighborResult search_index(Session& session, Index& index, const std::function<InputArray()>& open_queries,
                            bool is_self_join, const SearchOptions& options, Sink* sink);

}  // namespace rankwise::knn
