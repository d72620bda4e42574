// Grows a tree level by level. Each rank has a share of the attributes, and later of the open nodes. All have
// the labels, and end with the whole tree.
#pragma once

#include <optional>

#include "src/core/base/context.hpp"
#include "src/tree/grown_tree.hpp"

namespace rankwise::tree {

struct Problem {
  Rules rules;
  int64_t rows = 0;
  int64_t classes = 0;
  std::vector<uint8_t> are_categories;  ///< For each column. In ID3 all are.
  ElementType type;

  int64_t columns() const { return std::ssize(are_categories); }
  Range own_columns(const World& world) const;
  double core_seconds() const;

  /// Refuses attributes and labels that do not fit `memory`. The size of the tree cannot be foreseen.
  void require_memory(int ranks, int64_t memory) const;
  int64_t spare_bytes(int ranks, int64_t memory) const;
  std::string describe_plan(int ranks) const;
};

/// Collective. Uses up the `attributes` of this rank's own columns.
GrownTree grow(const JobContext& context, const Problem& problem, std::optional<Attributes> attributes);

}  // namespace rankwise::tree
