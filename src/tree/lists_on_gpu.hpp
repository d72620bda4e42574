// A trained tree that waits in GPU memory until it is used.
#pragma once

#include "src/core/patch.hpp"
#include "src/tree/grow.hpp"

namespace rankwise::tree {

/// The lists of a `Tree`, which may outlive their context.
struct ListsOnGpu {
  Tensor nodes;
  Tensor counts;
  Tensor values;

  ListsOnGpu(Stream& stream, const GrownTree& grown, bool has_values) {
    const auto allocate = [&](ElementType type, int64_t size) {
      return Tensor(allocate_owned(stream, size * type.bytes, Location::gpu), type, {size}, Location::gpu);
    };
    nodes = allocate(type_of<uint8_t>, grown.size() * int64_t{sizeof(TreeNode)});
    counts = allocate(type_of<int64_t>, grown.size() * grown.classes);
    values = allocate(type_of<double>, has_values ? grown.size() : 0);
    grown.copy_to(stream, static_cast<TreeNode*>(nodes.data()), static_cast<int64_t*>(counts.data()),
                  static_cast<double*>(values.data()));
  }

  void download(Tree& tree) const {
    const std::vector<uint8_t> bytes = nodes.to_vector<uint8_t>();
    tree.nodes.resize(bytes.size() / sizeof(TreeNode));
    std::ranges::copy(bytes, reinterpret_cast<uint8_t*>(tree.nodes.data()));
    tree.counts = counts.to_vector<int64_t>();
    tree.values = values.to_vector<double>();
    tree.values.resize(tree.nodes.size(), std::numeric_limits<double>::quiet_NaN());
    tree.values.front() = std::numeric_limits<double>::quiet_NaN();
  }
};

}  // namespace rankwise::tree
