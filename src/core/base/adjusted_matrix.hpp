// A matrix of weights, read as an undirected, an unweighted or a reversed graph.
#pragma once

#include "src/core/base/array.hpp"

namespace rankwise {

struct EdgeRules {
  bool undirected = false;  ///< The lighter of the two directions counts for both.
  bool unweighted = false;
  bool zero_edges = false;
  bool reverse = false;
};

/// `matrix` is square, and of a type for weights.
ArrayPointer adjusted_matrix(ArrayPointer matrix, EdgeRules rules);

}  // namespace rankwise
