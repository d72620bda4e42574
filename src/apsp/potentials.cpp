#include "src/apsp/potentials.hpp"

#include <algorithm>

#include "kernels/apsp/potentials.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::apsp {
namespace {

constexpr int64_t nowhere = -1;

/// A cycle of `next`, or nothing. In Bellman-Ford any such cycle is negative.
std::vector<int64_t> find_cycle(const std::vector<int64_t>& next) {
  std::vector<int64_t> walk_of(next.size(), nowhere);
  for (int64_t start = 0; start < std::ssize(next); ++start) {
    int64_t vertex = start;
    for (; vertex != nowhere && walk_of[vertex] == nowhere; vertex = next[vertex]) walk_of[vertex] = start;
    if (vertex == nowhere || walk_of[vertex] != start) continue;
    std::vector<int64_t> cycle{vertex};
    while (next[cycle.back()] != vertex) cycle.push_back(next[cycle.back()]);
    return cycle;
  }
  return {};
}

}  // namespace

Refusal negative_cycle(const Problem& problem, std::vector<int64_t> cycle, double length) {
  std::rotate(cycle.begin(), std::ranges::min_element(cycle), cycle.end());
  constexpr size_t most_named = 100;
  std::string route;
  for (size_t at = 0; at < std::min(cycle.size(), most_named); ++at)
    route += problem.vertices.name(cycle[at]) + " -> ";
  if (cycle.size() > most_named) route += fmt::format("({} more) -> ", cycle.size() - most_named);
  return bad_input("{}: negative cycle {}{}, of length {}; no path through it is shortest", problem.name,
                   route, problem.vertices.name(cycle.front()), length);
}

std::vector<int64_t> find_potentials(const JobContext& context, const Problem& problem, const Survey& survey,
                                     const DistanceRows& edges) {
  struct Change {
    int64_t vertex;
    Descent descent;
  };
  const int64_t vertices = edges.vertices;
  std::vector<int64_t> potentials(vertices, 0);
  std::vector<int64_t> next(vertices, nowhere);
  std::vector<int64_t> weight_to_next(vertices, 0);
  std::vector<VertexPotential> lowered(vertices);
  for (int64_t vertex = 0; vertex < vertices; ++vertex) lowered[vertex].vertex = vertex;
  const Buffer<Descent> descents(context.device, edges.entries.rows());

  // A round sees only the potentials of the one before, so the ranks that share it make no difference.
  while (!lowered.empty()) {
    const Buffer<VertexPotential> targets(context.device, lowered);
    find_descents(context.stream(), edges, -survey.lightest, targets.span(), descents.span());
    std::vector<Change> changes;
    int64_t vertex = edges.first_vertex;
    for (const Descent& descent : context.stream().download(descents.span())) {
      if (descent.potential < potentials[vertex]) changes.push_back({vertex, descent});
      ++vertex;
    }

    lowered.clear();
    for (const auto& [from, descent] : context.world.all_gather_joined(changes)) {
      next[from] = descent.through;
      weight_to_next[from] = descent.potential - potentials[descent.through];
      lowered.push_back({from, descent.potential});
    }
    for (const VertexPotential& change : lowered) potentials[change.vertex] = change.potential;

    if (const std::vector<int64_t> cycle = find_cycle(next); !cycle.empty()) {
      int128 steps = 0;
      for (const int64_t from : cycle) steps += weight_to_next[from];
      throw negative_cycle(problem, cycle, survey.step.length(steps));
    }
  }
  return potentials;
}

}  // namespace rankwise::apsp
