// The edges of a graph that is stored as a matrix.
#pragma once

#include "src/apsp/sparse_plan.hpp"

namespace rankwise::apsp {

/// Estimated from a few rows, if it is a matrix.
SparseSize size_up(const io::Graph& graph, int64_t sources);

/// Collective. Makes the weights a list, if they are not. Each rank reads a share of the rows.
const io::EdgeList& as_edge_list(const Context& context, io::Graph& graph);

}  // namespace rankwise::apsp
