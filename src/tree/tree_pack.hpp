// Trees as they come from the grower: their roots are the first nodes, and the others lie in any order.
#pragma once

#include "kernels/tree/level.hpp"
#include "rankwise/tree.hpp"
#include "src/core/base/context.hpp"

namespace rankwise::tree {

struct PackSizes {
  int64_t trees = 0;
  int64_t nodes = 0;
  int64_t outcomes = 0;
  int64_t values = 0;  ///< As many as nodes, in ID3.

  static PackSizes of(int64_t trees, TierStart end, const Rules& rules) {
    return {trees, end.node, end.outcome, rules.algorithm == Algorithm::id3 ? end.node : 0};
  }

  int64_t bytes() const {
    return nodes * int64_t{sizeof(Node)} + outcomes * int64_t{sizeof(Outcome)} +
           values * int64_t{sizeof(double)};
  }
};

struct PackView {
  PackSizes sizes;
  const Node* nodes;
  const Outcome* outcomes;
  const double* values;
  Location location;
  const int64_t* outcome_starts = nullptr;  ///< As a `TreeView` has them.

  /// In ID3 it needs the outcomes of all nodes.
  static PackView of(const Tree& tree, const NodeOutcomes* all = nullptr);
};

/// In one block of memory.
struct TreePack {
  PackSizes sizes;
  Allocation memory;
  Location location = Location::host;

  /// In the device's memory, and still to be filled in. Refuses more nodes than can be numbered.
  static TreePack allocate(Device& device, PackSizes sizes);

  Bytes bytes() const { return {memory.get(), sizes.bytes()}; }
  Span<Node> nodes() const { return {reinterpret_cast<Node*>(memory.get()), sizes.nodes}; }
  Span<Outcome> outcomes() const {
    return {reinterpret_cast<Outcome*>(nodes().address() + sizes.nodes), sizes.outcomes};
  }
  Span<double> values() const {
    return {reinterpret_cast<double*>(outcomes().address() + sizes.outcomes), sizes.values};
  }
  PackView view() const {
    return {sizes, nodes().address(), outcomes().address(), values().address(), location};
  }

  /// A copy that is outside the device's limit, and may outlive it. It is queued on the stream.
  TreePack lasting_copy(Stream& stream) const;
  /// The work that fills it must be over.
  void unpack(std::vector<Tree>& trees, int threads) const;
};

/// The finished levels of some trees.
class Tiers {
 public:
  TierStart end() const { return end_; }

  void add(Tier tier);
  /// Queues copies of all, whose first node and outcome get those places.
  void copy_to(Stream& stream, const TreePack& pack, TierStart start) const;

 private:
  std::vector<Tier> tiers_;
  TierStart end_;
};

/// Trees in order, of which the later ones may still be on the device.
class GrownTrees {
 public:
  std::vector<Tree> on_host;
  std::vector<TreePack> on_device;

  /// They go to the host if they take much of the device's memory, or that is the host's anyway.
  void add(const JobContext& context, TreePack pack);
  void move_to_host(const JobContext& context);
  /// Of CART.
  std::vector<PackView> views() const;
};

}  // namespace rankwise::tree
