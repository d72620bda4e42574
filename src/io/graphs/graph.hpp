// A directed, weighted graph, whatever file it comes from.
#pragma once

#include <memory>
#include <optional>
#include <variant>

#include "kernels/apsp/weights.hpp"
#include "src/io/arrays/array.hpp"
#include "src/io/graphs/vertices.hpp"

namespace rankwise::io {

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
Graph read_graph(const Source& source, const GraphOptions& options, const Console& console);

}  // namespace rankwise::io
