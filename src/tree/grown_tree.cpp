#include "src/tree/grown_tree.hpp"

namespace rankwise::tree {

TierView GrownTree::add_tier(Device& device, int64_t nodes) {
  tiers.push_back({{device, nodes}, {device, nodes * (classes + (has_values ? 1 : 0))}});
  device.stream().zero(tiers.back().tallies.span().as<std::byte>());
  return view(tiers.back());
}

TierView GrownTree::view(const Tier& tier) const {
  const int64_t nodes = tier.nodes.span().size();
  int64_t* const counts = tier.tallies.span().address();
  return {nodes, classes, tier.nodes.span().address(), counts,
          has_values ? counts + nodes * classes : nullptr};
}

int64_t GrownTree::size() const {
  int64_t nodes = 0;
  for (const Tier& tier : tiers) nodes += tier.nodes.span().size();
  return nodes;
}

void GrownTree::copy_to(Stream& stream, Node* nodes, int64_t* counts, double* values) const {
  int64_t first = 0;
  for (const Tier& tier : tiers) {
    const int64_t size = tier.nodes.span().size();
    const Span<int64_t> own_counts = tier.tallies.slice({0, size * classes});
    const Span<int64_t> own_values = tier.tallies.slice({size * classes, tier.tallies.span().size()});
    stream.copy(nodes + first, tier.nodes.span().address(), tier.nodes.span().size_bytes());
    stream.copy(counts + first * classes, own_counts.address(), own_counts.size_bytes());
    if (first > 0 && own_values.size() > 0)
      stream.copy(values + first, own_values.address(), own_values.size_bytes());
    first += size;
  }
}

Tree GrownTree::download(Stream& stream) const {
  Tree tree{classes, std::vector<Node>(size()), std::vector(size(), std::numeric_limits<double>::quiet_NaN()),
            std::vector<int64_t>(size() * classes)};
  copy_to(stream, tree.nodes.data(), tree.counts.data(), tree.values.data());
  stream.synchronize();
  return tree;
}

}  // namespace rankwise::tree
