// The reader of each graph format. `read_graph` chooses among them.
#pragma once

#include "src/io/graphs/graph.hpp"
#include "src/io/tables/table.hpp"

namespace rankwise::io {

Graph read_matrix_market(const TextFile& file, const GraphOptions& options);
Graph read_dimacs(const TextFile& file, const GraphOptions& options);
Graph read_metis(const TextFile& file, const GraphOptions& options);

/// The second word of a problem line that is read.
bool is_dimacs_problem(std::string_view word);

/// The selection names the weight in these two.
Graph read_graphml(const Source& source, const GraphOptions& options, const Logger& logger);
Graph read_networkx(const Source& source, const GraphOptions& options, const Logger& logger);
/// Whether the first edge ends in its attributes, as NetworkX writes them.
bool has_dictionaries(const TextFile& file, const ReadOptions& options);

/// A table that is an edge list or a matrix.
Graph read_graph_table(const Source& source, const GraphOptions& options, const Logger& logger);
/// One that is known to be an edge list. With `vertices`, its ends are positions among those.
Graph graph_of_table(TablePointer table, GraphOptions options, const Logger& logger,
                     std::optional<Vertices> vertices = {});

/// Not yet sorted. The ends are places among `names`, or else ids.
struct TableEdges {
  EdgeList list;
  std::optional<std::vector<std::string>> names = {};
  std::vector<int64_t> lone_ids = {};  ///< Of edges that are left out.
};

/// `columns` are those of the source, the target and perhaps the weight. `types` is a column that calls some
/// edges "Undirected".
TableEdges read_edge_table(const Table& table, const std::vector<int64_t>& columns,
                           std::optional<int64_t> types, const GraphOptions& options, const Logger& logger);

/// Refuses an array that is not square, and applies `undirected` and `unweighted` as rows are read. Labels,
/// if either axis has them, name the vertices, in the order of the rows.
Graph matrix_graph(ArrayPointer matrix, const GraphOptions& options, std::vector<std::string> row_labels = {},
                   const std::vector<std::string>& column_labels = {});

}  // namespace rankwise::io
