// A list of edges in the HDF5 layout that `convert` writes. docs/formats.md describes it.
#pragma once

#include "src/io/graphs/graph.hpp"
#include "src/io/writing/array_output.hpp"

namespace rankwise::io {

/// A matrix stays a matrix.
ArrayOutput convert_graph(Graph graph);

Graph read_converted_graph(const std::string& path, const GraphOptions& options);

}  // namespace rankwise::io
