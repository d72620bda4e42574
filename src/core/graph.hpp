// A directed, weighted graph, whatever file it comes from.
#pragma once

#include <variant>

#include "kernels/apsp/weights.hpp"
#include "src/core/array.hpp"
#include "src/core/vertices.hpp"

namespace rankwise {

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

struct Graph {
  std::string name;  ///< For messages.
  std::string units;
  Vertices vertices;
  std::variant<EdgeList, WeightMatrix> weights;
  bool is_directed = true;  ///< If not, each edge is there in both directions.
};

}  // namespace rankwise
