// From edges in any order to a list.
#pragma once

#include "src/core/base/edge_list.hpp"

namespace rankwise {

/// Sorts the edges, and keeps the lightest of parallel ones.
void sort_edges(std::vector<apsp::Edge>& edges, int64_t vertices, int threads);

}  // namespace rankwise
