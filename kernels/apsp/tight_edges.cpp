#include "kernels/apsp/tight_edges.hpp"

#include "kernels/apsp/cells.hpp"
#include "kernels/primitives/atomics.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::apsp {
namespace {

template <class Weight, class T>
struct IsTight {
  WeightCells<Weight> weights;
  Encoding encoding;
  Matrix<const T> distances;

  IsTight(const WeightRows& weight_rows, Step step, const DistanceRows& distance_rows)
      : weights(weight_rows),
        encoding{step, 0, distance_rows.potentials},
        distances(distance_rows.entries.as<const T>()) {}

  RANKWISE_PORTABLE bool operator()(int64_t row, int64_t column) const {
    return !weights.is_loop(row, column) && weights.has_edge(row, column) &&
           weights.encoded(row, column, encoding) == distances(row, column);
  }
};

template <class Weight, class T>
struct CountCell {
  IsTight<Weight, T> is_tight;

  RANKWISE_PORTABLE void operator()(EdgeCount& count, int64_t row, int64_t column) const {
    if (is_tight(row, column)) ++count.edges;
  }
};

template <class Weight, class T>
struct CollectCell {
  IsTight<Weight, T> is_tight;
  Span<int64_t> cursors;
  Span<int32_t> targets;
  Span<T> weights;

  RANKWISE_PORTABLE void operator()(int64_t row, int64_t column) const {
    if (!is_tight(row, column)) return;
    const int64_t slot = atomic_add(cursors[row], 1);
    targets[slot] = static_cast<int32_t>(column);
    weights[slot] = is_tight.distances(row, column);
  }
};

}  // namespace

void count_tight_edges(Stream& stream, const WeightRows& weights, Step step, const DistanceRows& distances,
                       Span<EdgeCount> counts) {
  WeightTypes::visit(weights.cells.type(), [&]<class Weight>(Weight) {
    DistanceTypes::visit(distances.entries.type(), [&]<class T>(T) {
      reduce_rows(stream, counts, distances.vertices, CountCell<Weight, T>{{weights, step, distances}});
    });
  });
}

void collect_tight_edges(Stream& stream, const WeightRows& weights, Step step, const DistanceRows& distances,
                         Span<int64_t> cursors, const Adjacency& edges) {
  WeightTypes::visit(weights.cells.type(), [&]<class Weight>(Weight) {
    DistanceTypes::visit(distances.entries.type(), [&]<class T>(T) {
      const CollectCell<Weight, T> collect{
          {weights, step, distances}, cursors, edges.targets, edges.weights.bytes().as<T>()};
      for_each_cell(stream, cursors.size(), distances.vertices, collect);
    });
  });
}

}  // namespace rankwise::apsp
