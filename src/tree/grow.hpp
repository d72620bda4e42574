// Grows a tree level by level. Each rank has a share of the attributes, and all have the labels and the tree.
#pragma once

#include "kernels/tree/level.hpp"
#include "rankwise/tree.hpp"
#include "src/core/base/context.hpp"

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

/// In device memory.
struct GrownTree {
  struct Tier {
    Buffer<Node> nodes;
    Buffer<int64_t> tallies;  ///< The counts, and in ID3 then the bits of the values.
  };

  int64_t classes;
  std::vector<Tier> tiers;

  int64_t size() const;
  /// Queues copies into the lists of a `Tree`, on either side. CART has no `values`, and the root has none.
  void copy_to(Stream& stream, Node* nodes, int64_t* counts, double* values) const;
  /// Without its rules.
  Tree download(Stream& stream) const;
};

/// Collective. Uses up the order of `attributes`.
GrownTree grow(const JobContext& context, const Problem& problem, Attributes& attributes);

}  // namespace rankwise::tree
