// The edges of a directed graph, as a list or as a matrix.
#pragma once

#include <variant>

#include "kernels/apsp/weights.hpp"
#include "src/core/base/array.hpp"

namespace rankwise {

/// Predecessors are positions in int32.
inline constexpr int64_t most_vertices = std::numeric_limits<int32_t>::max();

/// Every rank holds all of it. It is sorted, and joins no two vertices twice.
struct EdgeList {
  ElementType weight_type;  ///< int64 or float64.
  std::vector<apsp::Edge> edges;
};

/// A rank reads the rows that it needs.
struct WeightMatrix {
  ArrayPointer reader;
  bool zero_is_edge = false;
};

using GraphWeights = std::variant<EdgeList, WeightMatrix>;

}  // namespace rankwise
