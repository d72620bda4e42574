// Once a level has many open nodes, each rank takes some with all their attributes and grows them alone.
#pragma once

#include <optional>

#include "src/tree/problem.hpp"
#include "src/tree/tree_pack.hpp"

namespace rankwise::tree {

/// Which rank takes each open node of a level. It is the same on all ranks.
class Subtrees {
 public:
  /// Collective. None while the nodes cannot be shared evenly, or if that would not repay or not fit. The
  /// lists have room for so many `samples`.
  static std::optional<Subtrees> plan(const JobContext& context, const Problem& problem, const Level& level,
                                      int64_t samples, int64_t depth);

  /// Collective. Trades this rank's columns of all open nodes for all columns of its own.
  void trade_attributes(const Level& level, std::optional<Attributes>& attributes) const;
  /// This rank's nodes.
  LevelNodes roots(const Level& level) const;
  /// Collective. Puts the subtrees of all ranks in their places under `top`, which has so many `trees`, and
  /// whose last tier starts with the node `first_root`.
  TreePack join(int64_t trees, Tiers top, int64_t first_root, Tiers own) const;

 private:
  Subtrees(const JobContext& context, const Problem& problem, std::vector<OpenNode> open,
           std::vector<int> owners)
      : context_(context), problem_(problem), open_(std::move(open)), owners_(std::move(owners)) {}

  JobContext context_;
  const Problem& problem_;
  std::vector<OpenNode> open_;
  std::vector<int> owners_;
};

}  // namespace rankwise::tree
