// Johnson's reweighting, after which no edge is negative and distances can be added without a sign.
#pragma once

#include "src/apsp/survey.hpp"

namespace rankwise::apsp {

/// Collective. For each vertex, the length of the shortest path that starts there, which is at most 0.
/// `edges` holds this rank's weights plus `-survey.lightest`. Refuses a negative cycle, naming its vertices.
std::vector<int64_t> find_potentials(const JobContext& context, const Problem& problem, const Survey& survey,
                                     const DistanceRows& edges);

struct EdgeLists;

/// The same on one rank, from the edges into each vertex.
std::vector<int64_t> find_potentials(const Problem& problem, Step step, const EdgeLists& into);

Refusal negative_cycle(const Problem& problem, std::vector<int64_t> cycle, double length);

}  // namespace rankwise::apsp
