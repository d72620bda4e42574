// A warp takes a query through the tree. Its lanes bound 32 nodes at once, which it visits the nearest first.
#include "kernels/knn/tree.hpp"
#include "kernels/knn/warp_lists.cuh"
#include "kernels/runtime/launch.cuh"

namespace rankwise::knn::gpu {
namespace {

constexpr int walk_warps = 4;

/// `node` is at most `Steps` steps above the leaves. Only the first step may be short.
template <Metric M, int Lanes, int Steps, class List>
__device__ void visit(const Tree& tree, const double* query, int node, List& list) {
  if constexpr (Steps == 0) {
    const int position = tree.begin(node) + lane_id();
    list.offer(position < tree.end(node) ? tree.measure<M, Lanes>(query, position) : Neighbour::nobody());
  } else {
    const int levels = max(0, min(tree.depth - (Steps - 1) * levels_per_step, levels_per_step));
    const int first = node << levels;
    const Neighbour bound =
        lane_id() < 1 << levels ? tree.bound<M, Lanes>(query, first + lane_id()) : Neighbour::nobody();
    Turns turns(bound.distance);
    for (int lane; (lane = turns.next(bound < list.farthest())) >= 0;)
      visit<M, Lanes, Steps - 1>(tree, query, first + lane, list);
  }
}

template <Metric M, int Lanes, class List>
__global__ void __launch_bounds__(walk_warps* warp_size)
    walk(const __grid_constant__ Search search, Tree tree, const int64_t* order) {
  await_earlier_kernels();
  const int64_t turn = int64_t{blockIdx.x} * (blockDim.x / warp_size) + warp_id();
  if (turn >= search.queries.rows()) return;
  const int64_t index = order[turn];
  double query[Lanes];
  for (int axis = 0; axis < Lanes; ++axis) query[axis] = axis < tree.width ? search.query(index)[axis] : 0;
  List list(search, index);
  visit<M, Lanes, most_steps>(tree, query, 1, list);
  list.close(search, index);
}

}  // namespace

void walk_tree(Stream& stream, const Search& search, const Tree& tree, const int64_t* order) {
  with_tree_shape(search, [&]<Metric M, int Lanes>(MetricTag<M>, std::integral_constant<int, Lanes>) {
    with_list(search, walk_warps, [&]<class List>(std::type_identity<List>, ListBlock block) {
      launch(stream, walk<M, Lanes, List>,
             {ceil_div(search.queries.rows(), block.warps), block.threads(), block.shared_bytes}, search,
             tree, order);
    });
  });
}

}  // namespace rankwise::knn::gpu
