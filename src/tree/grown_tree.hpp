// A tree in device memory, level by level.
#pragma once

#include "kernels/tree/subtrees.hpp"
#include "rankwise/tree.hpp"

namespace rankwise::tree {

struct GrownTree {
  struct Tier {
    Buffer<Node> nodes;
    Buffer<int64_t> tallies;  ///< The counts, and in ID3 then the bits of the values.
  };

  int64_t classes;
  bool has_values;
  std::vector<Tier> tiers = {};

  int64_t size() const;
  /// Its counts and values are zeros.
  TierView add_tier(Device& device, int64_t nodes);
  TierView view(const Tier& tier) const;

  /// Queues copies into the lists of a `Tree`, on either side. CART has no `values`, and the root has none.
  void copy_to(Stream& stream, Node* nodes, int64_t* counts, double* values) const;
  /// Without its rules.
  Tree download(Stream& stream) const;
};

}  // namespace rankwise::tree
