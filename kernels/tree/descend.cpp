#include "kernels/runtime/tasks.hpp"
#include "kernels/tree/node.hpp"

namespace rankwise::tree {
namespace {

struct Descend {
  TreeView tree;
  Points rows;
  Span<int64_t> ends;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    int64_t at = 0;
    for (Node node = tree.nodes[0]; node.children > 0; node = tree.nodes[at]) {
      const int64_t branch = tree.branch(node, rows(row, node.feature));
      if (branch < 0) break;
      at = node.first_child + branch;
    }
    ends[row] = at;
  }
};

}  // namespace

void descend(Stream& stream, TreeView tree, Points rows, Span<int64_t> ends) {
  for_each_task(stream, rows.rows, 8 * rows.rows, Descend{tree, rows, ends});
}

}  // namespace rankwise::tree
