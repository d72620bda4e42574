// A matrix of weights, read as an undirected or an unweighted graph.
#pragma once

#include "src/core/base/array.hpp"

namespace rankwise {

struct EdgeRules {
  bool undirected = false;  ///< The lighter of the two directions counts for both.
  bool unweighted = false;
  bool zero_edges = false;
};

/// `matrix` is square, and of a type for weights.
ArrayPointer adjusted_matrix(ArrayPointer matrix, EdgeRules rules);

}  // namespace rankwise
