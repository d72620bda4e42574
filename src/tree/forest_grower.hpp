// Grows the trees of a forest, or a lone one, in rounds. Every rank ends with all.
#pragma once

#include "src/tree/grow.hpp"
#include "src/tree/tree_log.hpp"
#include "src/tree/weighting.hpp"

namespace rankwise::tree {

class ForestGrower {
 public:
  /// Collective. A rank reads all rows of its own columns, and sorts them once for all trees. `log` may be
  /// null.
  ForestGrower(const JobContext& context, const Problem& problem, const Plan& plan, Array& points,
               const Answers& answers, TreeLog* log);

  /// Collective, before any tree is grown. For each column, whether ID3 would find many categories.
  std::vector<uint8_t> have_many_values() const;
  /// Collective. It may be called once, and again for each fold.
  GrownTrees grow_all(const Weighting& weighting);

 private:
  /// Collective. Adds the pack of each rank in turn.
  void share(TreePack own, GrownTrees& trees) const;

  JobContext context_;
  const Problem& problem_;
  const Plan& plan_;
  Answers answers_;
  TreeLog* log_;
  std::optional<Attributes> sorted_;
  Progress progress_;
  int64_t forests_ = 0;  ///< That are finished.
};

}  // namespace rankwise::tree
