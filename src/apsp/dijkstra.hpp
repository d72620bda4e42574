// For a few sources, which do not repay preparing the graph.
#pragma once

#include <span>

#include "src/apsp/sparse_graph.hpp"

namespace rankwise::apsp {

/// Fills a row in host memory for each source.
void search_rows(const EdgeLists& out, std::span<const int32_t> sources, const Block& rows, int threads);

}  // namespace rankwise::apsp
