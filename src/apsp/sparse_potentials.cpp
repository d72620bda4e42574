// Bellman-Ford with Tarjan's disassembly: when a potential falls, the vertices whose paths lead through it
// wait until they hear of it. That takes a long chain of negative edges in one go, and meets a cycle as it
// closes.
#include <deque>
#include <numeric>

#include "src/apsp/potentials.hpp"
#include "src/apsp/sparse_graph.hpp"

namespace rankwise::apsp {
namespace {

/// The paths found so far, as a ring of vertices in preorder. The root is one past the last vertex.
class PathForest {
 public:
  explicit PathForest(int64_t vertices) : links_(vertices + 1) {
    for (int64_t vertex = 0; vertex <= vertices; ++vertex) {
      links_[vertex] = {vertex == 0 ? vertices : vertex - 1, vertex == vertices ? 0 : vertex + 1, vertices,
                        vertex == vertices ? 0 : 1};
    }
  }

  bool holds(int64_t vertex) const { return links_[vertex].depth != outside; }
  int64_t parent(int64_t vertex) const { return links_[vertex].parent; }

  /// Takes out `vertex` and all below it.
  void uproot(int64_t vertex) {
    if (!holds(vertex)) return;
    const int64_t depth = std::exchange(links_[vertex].depth, outside);
    int64_t next = links_[vertex].after;
    for (; links_[next].depth > depth; next = links_[next].after) links_[next].depth = outside;
    join(links_[vertex].before, next);
  }

  void plant(int64_t vertex, int64_t parent) {
    links_[vertex].parent = parent;
    links_[vertex].depth = links_[parent].depth + 1;
    join(vertex, links_[parent].after);
    join(parent, vertex);
  }

 private:
  static constexpr int64_t outside = -1;

  struct Links {
    int64_t before;
    int64_t after;
    int64_t parent;
    int64_t depth;
  };

  void join(int64_t first, int64_t second) {
    links_[first].after = second;
    links_[second].before = first;
  }

  std::vector<Links> links_;
};

}  // namespace

std::vector<int64_t> find_potentials(const Problem& problem, Step step, const EdgeLists& into) {
  const int64_t vertices = into.vertices();
  std::vector<int64_t> potentials(vertices, 0);
  PathForest forest(vertices);
  std::vector<bool> is_waiting(vertices, true);
  std::deque<int64_t> waiting(vertices);
  std::iota(waiting.begin(), waiting.end(), 0);
  for (; !waiting.empty(); waiting.pop_front()) {
    const int64_t to = waiting.front();
    is_waiting[to] = false;
    if (!forest.holds(to)) continue;
    for (int64_t edge = into.starts[to]; edge < into.starts[to + 1]; ++edge) {
      const int64_t from = into.targets[edge];
      const int64_t offer = into.weights[edge] + potentials[to];
      if (offer >= potentials[from]) continue;
      forest.uproot(from);
      if (!forest.holds(to)) {
        std::vector<int64_t> cycle{from};
        for (int64_t vertex = to; vertex != from; vertex = forest.parent(vertex)) cycle.push_back(vertex);
        throw negative_cycle(problem, std::move(cycle), step.length(offer - potentials[from]));
      }
      forest.plant(from, to);
      potentials[from] = offer;
      if (!is_waiting[from]) waiting.push_back(from);
      is_waiting[from] = true;
    }
  }
  return potentials;
}

}  // namespace rankwise::apsp
