// Which columns of an edge list are its ends and its weight, and what it declares of its direction.
#pragma once

#include "src/io/graphs/graph.hpp"
#include "src/io/tables/table.hpp"

namespace rankwise::io {

/// The places of source and target among some names, if those are the usual ones.
std::optional<std::pair<int64_t, int64_t>> find_usual_ends(std::span<const std::string> cells);

/// Collective. Source, target and perhaps weight. Refuses a table that leaves a choice.
std::vector<int64_t> edge_columns(const Table& table, const GraphOptions& options);

struct DeclaredDirection {
  bool is_undirected = false;
  std::optional<int64_t> types = {};  ///< The column that tells it edge by edge, if they differ.
};

/// Collective. By Gephi's column Type, or the first comment of KONECT or SNAP.
DeclaredDirection declared_direction(const Table& table, const GraphOptions& options);

}  // namespace rankwise::io
