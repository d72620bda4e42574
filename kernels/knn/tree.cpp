// Builds k-d trees, with one stable sort for each level, and sends the queries through them.
#include "kernels/knn/tree.hpp"

#include "build_info.hpp"
#include "kernels/knn/lists.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::knn {
namespace {

constexpr int64_t rows_sampled_per_node = 16;

struct StartInOrder {
  int64_t* rows;

  RANKWISE_PORTABLE void operator()(int64_t row) const { rows[row] = row; }
};

/// A node is cut across the axis along which a sample of its rows is longest.
struct Cut {
  int64_t axis;
  double low;
  double extent;
};

struct ChooseCut {
  Points data;
  const int64_t* rows;
  int64_t node_size;
  int level;
  Cut* cuts;

  RANKWISE_PORTABLE void operator()(int64_t node) const {
    const Range own = Range{0, node_size}.shifted(node * node_size).within({0, data.rows});
    Cut longest{0, 0, -1};
    for (int64_t turn = 0; turn < data.width; ++turn) {
      const int64_t axis = (turn + level) % data.width;
      double low = HUGE_VAL;
      double high = -HUGE_VAL;
      for (int64_t index = 0; index < rows_sampled_per_node; ++index) {
        const double value = data(rows[own.begin + index * own.size() / rows_sampled_per_node], axis);
        low = std::min(low, value);
        high = std::max(high, value);
      }
      if (high - low > longest.extent) longest = {axis, low, high - low};
    }
    cuts[node] = longest;
  }
};

/// The node, and below it `place_bits` for where the row lies along the cut's axis. Any order would give the
/// right answers, so it does no harm that all rows beyond the sample share a place at either end.
struct KeyAlongCut {
  Points data;
  const int64_t* rows;
  uint32_t node_size;
  int place_bits;
  const Cut* cuts;
  uint32_t* keys;

  RANKWISE_PORTABLE void operator()(int64_t position) const {
    const uint32_t node = static_cast<uint32_t>(position) / node_size;
    const Cut cut = cuts[node];
    const uint32_t last = (1U << place_bits) - 1;
    const double offset = data(rows[position], cut.axis) - cut.low;
    const uint32_t place = !(offset >= 0)        ? 0
                           : offset == 0         ? 1
                           : offset < cut.extent ? 2 + static_cast<uint32_t>(offset / cut.extent * (last - 3))
                                                 : last;
    keys[position] = node << place_bits | place;
  }
};

struct GatherPoints {
  Points data;
  RowNumbers numbers;
  double largest;
  Tree tree;
  const int64_t* rows;

  RANKWISE_PORTABLE void operator()(int64_t position) const {
    tree.rows[position] = numbers(rows[position]);
    for (int64_t axis = 0; axis < tree.width; ++axis) {
      const double value = data(rows[position], axis);
      tree.coordinate(axis, static_cast<int>(position)) = fabs(value) <= largest ? value : 0;
    }
  }
};

/// For the nodes of one level, from the rows or from the level below.
struct FitBoxes {
  Tree tree;
  int level;

  RANKWISE_PORTABLE void operator()(int64_t axis, int64_t index) const {
    const int node = (1 << level) + static_cast<int>(index);
    const bool is_leaf = level == tree.depth;
    double low = HUGE_VAL;
    double high = -HUGE_VAL;
    uint64_t lowest_row = ~uint64_t{0};
    const int end = is_leaf ? tree.end(node) : 2 * node + 2;
    for (int part = is_leaf ? tree.begin(node) : 2 * node; part < end; ++part) {
      low = std::min(low, is_leaf ? tree.coordinate(axis, part) : tree.low(axis, part));
      high = std::max(high, is_leaf ? tree.coordinate(axis, part) : tree.high(axis, part));
      lowest_row = std::min<uint64_t>(lowest_row, is_leaf ? tree.rows[part] : tree.lowest_rows[part]);
    }
    tree.low(axis, node) = low;
    tree.high(axis, node) = high;
    if (axis == 0) tree.lowest_rows[node] = static_cast<int64_t>(lowest_row);
  }
};

struct KeyByLeaf {
  Search search;
  Tree tree;
  uint32_t* keys;
  int64_t* queries;

  RANKWISE_PORTABLE void operator()(int64_t query) const {
    const auto gap = [&](int node) {
      return tree.bound<Metric::chebyshev, widest_tree>(search.query(query), node).distance;
    };
    int node = 1;
    while (node < tree.leaves()) node = 2 * node + (gap(2 * node + 1) < gap(2 * node) ? 1 : 0);
    keys[query] = node - tree.leaves();
    queries[query] = query;
  }
};

void fill_tree(Device& device, Points data, RowNumbers numbers, double largest, const Tree& tree) {
  Stream& stream = device.stream();
  Ordering order(device, tree.size);
  const Buffer<Cut> cuts(device, tree.leaves() / 2);
  for_each_index(stream, tree.size, StartInOrder{order.items()});
  for (int level = 0; level < tree.depth; ++level) {
    const int node_size = tree.leaf_size << (tree.depth - level);
    const int key_bits = tree.depth <= 16 ? 24 : 32;  // Whole passes of the radix sort.
    for_each_index(stream, ceil_div(tree.size, node_size),
                   ChooseCut{data, order.items(), node_size, level, cuts.span().address()});
    for_each_index(stream, tree.size,
                   KeyAlongCut{data, order.items(), static_cast<uint32_t>(node_size),
                               std::min(key_bits - level, 31), cuts.span().address(), order.keys()});
    order.sort(key_bits);
  }
  for_each_index(stream, tree.size, GatherPoints{data, numbers, largest, tree, order.items()});
  for (int level = tree.depth; level >= 0; --level)
    for_each_cell(stream, tree.width, int64_t{1} << level, FitBoxes{tree, level});
}

int depth_for(int64_t rows) {
  int depth = 0;
  while (int64_t{largest_leaf} << depth < rows) ++depth;
  return depth;
}

}  // namespace

KdTree::KdTree(Device& device, Points points, RowNumbers numbers, double largest, Lifetime lifetime)
    : depth_(depth_for(points.rows)),
      rows_(device, points.rows, lifetime),
      points_(device, points.rows * points.width, lifetime),
      boxes_(device, 4 * points.width << depth_, lifetime),
      lowest_rows_(device, int64_t{2} << depth_, lifetime),
      tree_{depth_,
            static_cast<int>(ceil_div(points.rows, int64_t{1} << depth_)),
            static_cast<int>(points.width),
            static_cast<int>(points.rows),
            rows_.span().address(),
            points_.span().address(),
            boxes_.span().address(),
            lowest_rows_.span().address()} {
  fill_tree(device, points, numbers, largest, tree_);
}

void KdTree::search(Device& device, const Search& search) const {
  if (search.queries.rows() == 0) return;
  WalkTree* walk = cpu::walk_tree;
  if constexpr (built_with_cuda) {
    if (device.is_gpu()) walk = gpu::walk_tree;
  }
  Ordering order(device, search.queries.rows());
  for_each_index(device.stream(), order.size(), KeyByLeaf{search, tree_, order.keys(), order.items()});
  order.sort(depth_ + 1);
  walk(device.stream(), search, tree_, order.items());
}

std::vector<KdTree> plant_trees(Device& device, Points points, RowNumbers numbers, double largest,
                                Lifetime lifetime) {
  std::vector<KdTree> trees;
  for (const Range rows : Range{0, points.rows}.even_pieces(KdTree::most_rows))
    trees.emplace_back(device, points.slice(rows), numbers.from(rows.begin), largest, lifetime);
  return trees;
}

void search_by_tree(Device& device, const Search& search, int64_t workspace) {
  note_flaws(device.stream(), search.data, search.first_row, search.largest, &search.errors->data);
  const int64_t fitting = (workspace - 2 * sort_scratch_bytes(0)) /
                          (KdTree::bytes_per_row(search.width()) + Ordering::bytes_per_item);
  const int64_t most = std::min(fitting, KdTree::most_rows);
  for (const Range rows : Range{0, search.data.rows}.even_pieces(most)) {
    const KdTree tree(device, search.data.slice(rows), {search.first_row + rows.begin, nullptr},
                      search.largest, Lifetime::call);
    for (const Range queries : Range{0, search.queries.rows()}.pieces(most))
      tree.search(device, search.of_queries(queries));
  }
}

}  // namespace rankwise::knn
