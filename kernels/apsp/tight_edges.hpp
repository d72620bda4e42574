// The edges that are as short as the distance between their ends. No other edge lies on a shortest path.
#pragma once

#include "kernels/apsp/adjacency.hpp"
#include "kernels/apsp/weights.hpp"

namespace rankwise::apsp {

struct EdgeCount {
  int64_t edges = 0;
  constexpr void merge(const EdgeCount& other) { edges += other.edges; }
};

/// `weights` and `distances` are rows of the same sources.
void count_tight_edges(Stream& stream, const WeightRows& weights, Step step, const DistanceRows& distances,
                       Span<EdgeCount> counts);

/// Stores the edges of each row from its cursor on, and advances the cursor.
void collect_tight_edges(Stream& stream, const WeightRows& weights, Step step, const DistanceRows& distances,
                         Span<int64_t> cursors, const Adjacency& edges);

}  // namespace rankwise::apsp
