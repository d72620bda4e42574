// A CPU thread takes a query through the tree, the nearer child first.
#include "kernels/knn/heap.hpp"
#include "kernels/knn/tree.hpp"

namespace rankwise::knn::cpu {
namespace {

template <Metric M, int Lanes, class List>
void visit(const Tree& tree, const double* query, int node,
           List& list) {  // NOLINT(misc-no-recursion): 20 deep
  if (node >= tree.leaves()) {
    for (int position = tree.begin(node); position < tree.end(node); ++position)
      list.offer(tree.measure<M, Lanes>(query, position));
    return;
  }
  const std::array bounds{tree.bound<M, Lanes>(query, 2 * node), tree.bound<M, Lanes>(query, 2 * node + 1)};
  const int nearer = bounds[1] < bounds[0] ? 1 : 0;
  for (const int side : {nearer, 1 - nearer}) {
    if (bounds[side] < list.farthest()) visit<M, Lanes>(tree, query, 2 * node + side, list);
  }
}

template <Metric M, int Lanes, class List>
void walk_all(int threads, const Search& search, const Tree& tree, const int64_t* order) {
#pragma omp parallel for num_threads(threads) schedule(dynamic, 64)
  for (int64_t turn = 0; turn < search.queries.rows(); ++turn) {
    List list(search, order[turn]);
    visit<M, Lanes>(tree, search.query(order[turn]), 1, list);
    list.close();
  }
}

}  // namespace

void walk_tree(Stream& stream, const Search& search, const Tree& tree, const int64_t* order) {
  with_tree_shape(search, [&]<Metric M, int Lanes>(MetricTag<M>, std::integral_constant<int, Lanes>) {
    (search.gathering ? walk_all<M, Lanes, Gatherer> : walk_all<M, Lanes, Heap>)(stream.threads(), search,
                                                                                 tree, order);
  });
}

}  // namespace rankwise::knn::cpu
