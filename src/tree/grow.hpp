// Grows some trees together, level by level. Ranks that share them each have some of the attributes, and
// later of the open nodes. All have the labels, and end with the whole trees.
#pragma once

#include <optional>

#include "src/tree/problem.hpp"
#include "src/tree/tree_pack.hpp"

namespace rankwise::tree {

/// Collective, unless the plan deals out the trees. Uses up the `sorted` lists of this rank's columns, unless
/// the problem keeps them.
TreePack grow(const JobContext& context, const Problem& problem, const Plan& plan, const Growth& growth,
              const TreeSeeds& seeds, std::optional<Attributes>& sorted);

}  // namespace rankwise::tree
