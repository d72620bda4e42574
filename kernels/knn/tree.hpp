// A balanced k-d tree over some rows.
#pragma once

#include "kernels/knn/methods.hpp"
#include "kernels/knn/ordering.hpp"

namespace rankwise::knn {

/// A warp measures a leaf at once, and goes down five levels at once.
inline constexpr int levels_per_step = 5;
inline constexpr int largest_leaf = 1 << levels_per_step;
inline constexpr int most_steps = 4;

constexpr double nearest_within(double coordinate, double low, double high) {
  return coordinate < low ? low : coordinate > high ? high : coordinate;
}

/// The root is node 1, and the children of node n are 2n and 2n + 1. The leaves hold the rows in runs of
/// `leaf_size` positions, and the last ones may be short or empty.
struct Tree {
  int depth;
  int leaf_size;
  int width;
  int size;
  int64_t* rows;         ///< [position]
  double* points;        ///< [axis][position]
  double* boxes;         ///< [axis][low, high][node]
  int64_t* lowest_rows;  ///< [node], and -1 for an empty one.

  constexpr int leaves() const { return 1 << depth; }
  constexpr double& coordinate(int64_t axis, int position) const { return points[axis * size + position]; }
  constexpr double& low(int64_t axis, int node) const { return boxes[(4 * axis << depth) + node]; }
  constexpr double& high(int64_t axis, int node) const { return low(axis, node + 2 * leaves()); }

  /// The position of a leaf's first row, and the end of its rows.
  constexpr int begin(int leaf) const { return (leaf - leaves()) * leaf_size; }
  constexpr int end(int leaf) const { return std::min(begin(leaf) + leaf_size, size); }

  template <Metric M, int Lanes>
  constexpr Neighbour measure(const double* query, int position) const {
    const auto of_row = [&](int64_t axis) { return coordinate(axis, position); };
    return {distance_between<M, Lanes>(query, of_row, width < Lanes ? width : Lanes), rows[position]};
  }

  /// No row of the node comes before this. Rounding keeps order, so that holds to the last bit for the
  /// distance to the nearest point of the box; and the lowest row rules out masses of duplicates.
  template <Metric M, int Lanes>
  constexpr Neighbour bound(const double* query, int node) const {
    const auto nearest = [&](int64_t axis) {
      return nearest_within(query[axis], low(axis, node), high(axis, node));
    };
    const int64_t lowest = lowest_rows[node];
    const double distance = distance_between<M, Lanes>(query, nearest, width < Lanes ? width : Lanes);
    return lowest < 0 ? Neighbour::nobody() : Neighbour{distance, lowest};
  }
};

/// Those that are `listed` in device memory, or else consecutive ones from `first`.
struct RowNumbers {
  int64_t first;
  const int64_t* listed;

  constexpr int64_t operator()(int64_t index) const {
    return listed != nullptr ? listed[index] : first + index;
  }
  RowNumbers from(int64_t index) const {
    return {first + index, listed != nullptr ? listed + index : nullptr};
  }
};

/// Owns a `Tree`, with a copy of its points in which flawed coordinates are 0. Building it and searching it
/// each take an `Ordering`, of the points or the queries.
class KdTree {
 public:
  static constexpr int64_t most_rows = int64_t{largest_leaf} << (most_steps * levels_per_step);
  /// A row's number and coordinates, and its share of the boxes and cuts if the leaves are half full.
  static constexpr int64_t bytes_per_row(int64_t width) { return 10 + 10 * width; }

  KdTree(Device& device, Points points, RowNumbers numbers, double largest, Lifetime lifetime);

  /// Improves the lists. The search's own data is not used.
  void search(Device& device, const Search& search) const;

 private:
  int depth_;
  Buffer<int64_t> rows_;
  Buffer<double> points_;
  Buffer<double> boxes_;
  Buffer<int64_t> lowest_rows_;
  Tree tree_;
};

/// As many trees as the points need.
std::vector<KdTree> plant_trees(Device& device, Points points, RowNumbers numbers, double largest,
                                Lifetime lifetime);

/// Calls `body(MetricTag<M>{}, lanes)`, with a constant number of lanes that suits the width.
template <class Body>
void with_tree_shape(const Search& search, Body body) {
  with_metric(search.metric, [&]<Metric M>(MetricTag<M> metric) {
    if constexpr (M != Metric::cosine && M != Metric::dot) {
      if (search.width() <= 3) return body(metric, std::integral_constant<int, 3>());
      body(metric, std::integral_constant<int, widest_tree>());
    }
  });
}

/// `order` lists the queries so that those which follow one another are near.
using WalkTree = void(Stream& stream, const Search& search, const Tree& tree, const int64_t* order);

namespace cpu {
WalkTree walk_tree;
}
namespace gpu {
WalkTree walk_tree;
}

}  // namespace rankwise::knn
