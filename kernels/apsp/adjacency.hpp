// Lists of weighted edges in device memory.
#pragma once

#include "kernels/runtime/view.hpp"

namespace rankwise::apsp {

/// The edges of vertex u are at starts[u] up to starts[u + 1], in any order.
struct Adjacency {
  Span<const int64_t> starts;
  Span<int32_t> targets;  ///< As wide as the predecessors that they become.
  Block weights;          ///< One column, of the distances' type.
};

}  // namespace rankwise::apsp
