// Reading a graph in any format.
#pragma once

#include <optional>

#include "src/core/base/edge_list.hpp"
#include "src/core/base/logger.hpp"
#include "src/io/graphs/vertices.hpp"
#include "src/io/sources/source.hpp"

namespace rankwise::io {

struct Graph {
  std::string name;  ///< For messages.
  std::string units;
  Vertices vertices;
  GraphWeights weights;
  bool is_directed = true;  ///< If not, each edge is there in both directions.
};

/// Sorts the edges, and keeps the lightest of parallel ones.
Graph graph_of_edges(const std::string& name, Vertices vertices, EdgeList list, int threads);

enum class GraphFormat { edges, matrix, mtx, dimacs, metis, graphml, networkx };

struct GraphOptions {
  std::optional<GraphFormat> format;
  bool undirected = false;
  bool unweighted = false;
  bool zero_edges = false;
  ReadOptions reading;
  bool directed = false;  ///< Whatever the file declares.
};

/// Whether a source can be nothing but a graph: Matrix Market, DIMACS, METIS, GraphML, NetworkX's edge list,
/// or what `convert` has made of one.
bool is_graph_file(const Source& source, const ReadOptions& options);

/// Collective.
Graph read_graph(const Source& source, const GraphOptions& options, const Logger& logger);

}  // namespace rankwise::io
