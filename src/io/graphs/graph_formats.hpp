// The reader of each graph format. `read_graph` chooses among them.
#pragma once

#include "src/io/graphs/graph.hpp"
#include "src/io/tables/table.hpp"

namespace rankwise::io {

Graph read_matrix_market(const TextFile& file, const GraphOptions& options);
Graph read_dimacs(const TextFile& file, const GraphOptions& options);
Graph read_metis(const TextFile& file, const GraphOptions& options);

/// A table that is an edge list or a matrix.
Graph read_graph_table(const Source& source, const GraphOptions& options, const Console& console);

/// Not yet sorted. The ends are places among `names`, or else ids.
struct TableEdges {
  EdgeList list;
  std::optional<std::vector<std::string>> names = {};
  std::vector<int64_t> lone_ids = {};  ///< Of edges that are left out.
};

/// `columns` are those of the source, the target and perhaps the weight.
TableEdges read_edge_table(const Table& table, const std::vector<int64_t>& columns,
                           const GraphOptions& options, const Console& console);

/// Refuses an array that is not square, and applies `undirected` and `unweighted` as rows are read.
Graph matrix_graph(ArrayPointer matrix, const GraphOptions& options);

}  // namespace rankwise::io
