// The answers of apsp that are whole on every rank: paths, and nearest targets. Both are collective.
#pragma once

#include "rankwise/paths.hpp"
#include "src/cli/invocation.hpp"
#include "src/io/graphs/graph.hpp"

namespace rankwise::cli {

void write_paths(io::Output& output, const io::Graph& graph, const std::vector<PathResult::Path>& paths);

void write_nearest(Invocation& invocation, const io::Graph& graph, const std::vector<int64_t>& targets,
                   const NearestResult& found);

}  // namespace rankwise::cli
