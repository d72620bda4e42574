#include "src/tree/tree_pack.hpp"

#include "kernels/runtime/gpu.hpp"
#include "src/core/base/large_vector.hpp"
#include "src/core/base/parallel.hpp"
#include "src/core/patch.hpp"

namespace rankwise::tree {
namespace {

Tree breadth_first(const PackView& pack, int64_t root) {
  std::vector<uint32_t> order{static_cast<uint32_t>(root)};
  int64_t outcomes = 0;
  for (size_t index = 0; index < order.size(); ++index) {
    const Node& node = pack.nodes[order[index]];
    outcomes += node.count - node.children();
    for (uint32_t child = 0; child < node.children(); ++child) order.push_back(node.first + child);
  }
  Tree tree{large_room<Node>(std::ssize(order)), large_room<Outcome>(outcomes)};
  uint32_t next_child = 1;
  for (const uint32_t original : order) {
    Node& node = tree.nodes.emplace_back(pack.nodes[original]);
    if (node.is_leaf()) {
      const Outcome* const own = pack.outcomes + std::exchange(node.first, tree.outcomes.size());
      std::copy_n(own, node.count, std::back_inserter(tree.outcomes));
    } else {
      node.first = std::exchange(next_child, next_child + node.count);
    }
    if (pack.sizes.values > 0)
      tree.values.push_back(original == root ? std::numeric_limits<double>::quiet_NaN()
                                             : pack.values[original]);
  }
  return tree;
}

}  // namespace

PackView PackView::of(const Tree& tree, const NodeOutcomes* all) {
  const std::vector<Outcome>& outcomes = all != nullptr ? all->outcomes : tree.outcomes;
  return {{1, tree.size(), std::ssize(outcomes), std::ssize(tree.values)},
          tree.nodes.data(),
          outcomes.data(),
          tree.values.data(),
          Location::host,
          all != nullptr ? all->starts.data() : nullptr};
}

TreePack TreePack::allocate(Device& device, PackSizes sizes) {
  if (sizes.nodes > std::numeric_limits<uint32_t>::max())
    throw out_of_resources("a tree has too many nodes to be numbered") |
        Remedy{"min-samples-leaf", "raise {}"};
  return {sizes, device.allocate(sizes.bytes()), location_of(device.stream())};
}

TreePack TreePack::lasting_copy(Stream& stream) const {
  TreePack copy{sizes, allocate_owned(stream, sizes.bytes(), location), location};
  stream.copy(copy.memory.get(), memory.get(), sizes.bytes());
  return copy;
}

void TreePack::unpack(std::vector<Tree>& trees, int threads) const {
  TreePack on_host = *this;
  if (location == Location::gpu) {
    const std::unique_ptr<Stream> host = make_cpu_stream(threads);
    on_host = {sizes, host->allocate(sizes.bytes())};
    host->zero(on_host.bytes());  // The copy would get the pages one by one.
    copy_from_gpu(on_host.memory.get(), memory.get(), sizes.bytes());
  }
  const size_t first = trees.size();
  trees.resize(first + sizes.trees);
  run_tasks(threads, sizes.trees,
            [&](int64_t root) { trees[first + root] = breadth_first(on_host.view(), root); });
}

void Tiers::add(Tier tier) {
  end_ = {end_.node + tier.nodes.span().size(), end_.outcome + tier.outcomes.span().size()};
  tiers_.push_back(std::move(tier));
}

void Tiers::copy_to(Stream& stream, const TreePack& pack, TierStart start) const {
  const auto copy = [&](auto to, int64_t place, auto from) {
    if (from.size() > 0) stream.copy(to.address() + place, from.address(), from.size_bytes());
  };
  for (const Tier& tier : tiers_) {
    copy(pack.nodes(), start.node, tier.nodes.span());
    copy(pack.values(), start.node, tier.values.span());
    copy(pack.outcomes(), start.outcome, tier.outcomes.span());
    start = {start.node + tier.nodes.span().size(), start.outcome + tier.outcomes.span().size()};
  }
}

void GrownTrees::add(const JobContext& context, TreePack pack) {
  on_device.push_back(std::move(pack));
  int64_t bytes = 0;
  for (const TreePack& held : on_device) bytes += held.sizes.bytes();
  if (!context.device.is_gpu() || bytes > context.device.memory_limit() / 8) move_to_host(context);
}

void GrownTrees::move_to_host(const JobContext& context) {
  context.stream().synchronize();
  const auto phase = context.during(context.device.is_gpu() ? Phase::transfer : Phase::compute);
  for (TreePack& pack : on_device) std::exchange(pack, {}).unpack(on_host, context.stream().threads());
  on_device.clear();
}

std::vector<PackView> GrownTrees::views() const {
  std::vector<PackView> all;
  all.reserve(on_host.size() + on_device.size());
  for (const Tree& tree : on_host) all.push_back(PackView::of(tree));
  for (const TreePack& pack : on_device) all.push_back(pack.view());
  return all;
}

}  // namespace rankwise::tree
