// One call of training, from its inputs to its trees and their scores.
#pragma once

#include "src/core/base/session.hpp"
#include "src/tree/tree_pack.hpp"

namespace rankwise::tree {

struct Trained {
  TreeKind kind;
  std::vector<int64_t> labels;
  GrownTrees trees;  ///< Those on a GPU may outlive their context.
  TreeScores scores = {};
};

/// Collective.
Trained train(Session& session, const Input& rows, const Input& answers, const TreeOptions& options);

}  // namespace rankwise::tree
