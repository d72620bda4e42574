// What the sparse method costs, and when it is the better one.
#pragma once

#include "src/apsp/sparse_graph.hpp"

namespace rankwise::apsp {

struct SparseSize {
  int64_t vertices = 0;
  int64_t edges = 0;
  int64_t sources = 0;
  bool is_uniform = false;  ///< Whether all edges weigh the same.
  int64_t depth = 0;        ///< As `EdgeLists` gives it, once that is known.

  /// Preparing a graph takes about as long as searching it from this many.
  static constexpr int64_t few_sources = 64;

  bool has_few_sources(int ranks) const { return ceil_div(sources, ranks) <= few_sources; }

  /// A graph that is deeper than a mesh in three dimensions is likely to have small separators.
  int64_t deepest_for_bfs() const;
  bool suits_bfs() const { return is_uniform && depth <= deepest_for_bfs(); }
  int64_t most_edges_of_a_sparse_graph() const { return vertices * vertices / 16; }

  /// About how long one CPU core needs.
  double core_seconds() const;
  /// Collective.
  bool beats_dense(const JobContext& context) const;

  /// The most that a cell takes on its way out, with its predecessor.
  static constexpr int64_t bytes_per_written_cell = 20;
  /// With the graph, and one row that is found and written.
  int64_t least_bytes(ElementType type) const;
  /// Refuses a graph that does not fit a rank.
  void require_memory(const JobContext& context, ElementType type) const;

  std::string describe(const JobContext& context) const;
};

}  // namespace rankwise::apsp
