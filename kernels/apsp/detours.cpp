#include "kernels/apsp/detours.hpp"

#include <span>

#include "kernels/runtime/loops.hpp"

namespace rankwise::apsp {
namespace {

/// Detours through a hub or between two are not looked for, since that would read their links again and
/// again.
constexpr bool is_hub(const LinkLists& graph, int64_t vertex) { return graph.degree(vertex) > 256; }

/// The least weight of an edge that this detour makes needless.
constexpr uint64_t detour_bound(uint64_t first, uint64_t second) {
  return first + second + (first == 0 || second == 0 ? 1 : 0);
}

constexpr uint8_t mark_of(const Link& link, uint64_t out_bound, uint64_t in_bound) {
  return (link.out == no_edge || out_bound <= link.out ? needless_out : 0) |
         (link.in == no_edge || in_bound <= link.in ? needless_in : 0);
}

/// A GPU thread looks for the common neighbours of a link's ends, from the end that has fewer.
struct MarkLink {
  LinkLists graph;
  int64_t first;
  uint8_t* marks;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const Link direct = graph.links[first + index];
    const bool owner_leads = graph.degree(direct.owner) < graph.degree(direct.other);
    const int32_t leader = owner_leads ? direct.owner : direct.other;
    const int32_t follower = owner_leads ? direct.other : direct.owner;
    const uint32_t last = is_hub(graph, leader) ? 0 : graph.starts[leader + 1];
    const uint32_t end = graph.starts[follower + 1];
    uint8_t mark = mark_of(direct, no_edge, no_edge);
    for (uint32_t lead = graph.starts[leader], follow = graph.starts[follower];
         lead < last && mark != (needless_out | needless_in); ++lead) {
      const int32_t middle = graph.links[lead].other;
      follow = gallop(follow, end, middle);
      if (follow == end) break;
      if (graph.links[follow].other != middle || is_hub(graph, middle)) continue;
      const Link& near = graph.links[owner_leads ? lead : follow];
      const Link& far = graph.links[owner_leads ? follow : lead];
      mark |= mark_of(direct, detour_bound(near.out, far.in), detour_bound(far.out, near.in));
    }
    marks[first + index] = mark;
  }

  /// The first of these links whose other end is no lower than `vertex`.
  RANKWISE_PORTABLE uint32_t gallop(uint32_t begin, uint32_t end, int32_t vertex) const {
    uint32_t step = 1;
    for (; step <= end - begin && graph.links[begin + step - 1].other < vertex; step *= 2) begin += step;
    for (step /= 2; step > 0; step /= 2) {
      if (step <= end - begin && graph.links[begin + step - 1].other < vertex) begin += step;
    }
    return begin;
  }
};

/// A CPU thread tries all ways of two links from a vertex.
class VertexMarker {
 public:
  explicit VertexMarker(const LinkLists& graph) : graph_(graph), slots_(graph.vertices) {}

  void mark(int64_t vertex, uint8_t* marks) {
    const std::span<const Link> links = links_of(vertex);
    bounds_.assign(links.size() + 1, {no_edge, no_edge});
    for (size_t index = 0; index < links.size(); ++index) {
      if (!is_hub(graph_, vertex) || !is_hub(graph_, links[index].other))
        slots_[links[index].other] = index + 1;
    }
    for (const Link link : links) {
      if (is_hub(graph_, link.other)) continue;
      for (const Link& further : links_of(link.other)) {
        const uint32_t slot = slots_[further.other];
        auto& [out, in] = bounds_[slot];
        out = std::min(out, detour_bound(link.out, further.out));
        in = std::min(in, detour_bound(further.in, link.in));
      }
    }
    for (size_t index = 0; index < links.size(); ++index) {
      marks[graph_.starts[vertex] + index] =
          mark_of(links[index], bounds_[index + 1].first, bounds_[index + 1].second);
      slots_[links[index].other] = 0;
    }
  }

 private:
  std::span<const Link> links_of(int64_t vertex) const {
    return {graph_.links.address() + graph_.starts[vertex], graph_.degree(vertex)};
  }

  LinkLists graph_;
  std::vector<uint32_t>
      slots_;  ///< By vertex. Slot 0 takes the ways that end at no neighbour, which saves a branch.
  std::vector<std::pair<uint64_t, uint64_t>> bounds_;
};

}  // namespace

void mark_needless_edges(Stream& stream, const LinkLists& graph, Range some, uint8_t* marks) {
  if (stream.on_gpu() || some.empty())
    return for_each_index(stream, some.size(), MarkLink{graph, some.begin, marks});
  const Range owners{graph.links[some.begin].owner, graph.links[some.end - 1].owner + 1};
#pragma omp parallel num_threads(stream.threads()) if (some.size() > 1024)
  {
    VertexMarker marker(graph);
#pragma omp for schedule(dynamic, 32)
    for (int64_t vertex = owners.begin; vertex < owners.end; ++vertex) marker.mark(vertex, marks);
  }
}

}  // namespace rankwise::apsp
