// What stays the same from batch to batch of a search.
#pragma once

#include "kernels/knn/tree.hpp"
#include "src/knn/array_points.hpp"
#include "src/knn/borders.hpp"
#include "src/knn/plan.hpp"

namespace rankwise::knn {

/// A rank's k-d trees: over its region of space if there are borders, and else over its shard.
struct Trees {
  std::optional<Borders> borders;
  std::vector<KdTree> all;
};

struct SearchSetting {
  const JobContext& context;
  const Problem& problem;
  const Plan& plan;
  ArrayPoints& data;
  SearchErrors* errors;  ///< In device memory. Each rank notes the flaws of its own shard and queries.
  /// Where an index keeps its trees from one search to the next, if it does.
  std::shared_ptr<const Trees>* kept_trees = nullptr;

  double largest() const { return largest_coordinate(problem.metric, problem.width); }
  Range own_shard() const { return problem.shard(context.world.rank(), context.world.size()); }

  /// Collective. The first flawed query goes before the first flawed row of the data.
  void refuse_flaws(ArrayPoints& queries) const;
  /// Collective. Those that were kept if they are of this kind, or else new ones.
  std::shared_ptr<const Trees> trees(bool by_regions) const;
};

}  // namespace rankwise::knn
