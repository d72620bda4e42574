#include "kernels/apsp/detours.hpp"

#include <span>

#include "kernels/runtime/loops.hpp"

namespace rankwise::apsp {
namespace {

/// Detours through a hub or between two are not looked for, since that would read their links again and
/// again.
constexpr bool is_hub(const LinkLists& graph, int64_t vertex) { return graph.degree(vertex) > 256; }

/// An edge of at least this weight is heavier than either edge of the detour, and no shorter than both.
constexpr uint64_t detour_bound(uint64_t first, uint64_t second) {
  return (first > 0 ? first : 1) + (second > 0 ? second : 1);
}

/// Says whether a detour is looked for.
struct Suspects {
  LinkLists graph;
  const uint8_t* are_touched;

  constexpr bool include(int64_t owner, int64_t other) const {
    return are_touched[owner] != 0 && are_touched[other] != 0 &&
           !(is_hub(graph, owner) && is_hub(graph, other));
  }
};

constexpr uint8_t mark_of(const Link& link, uint64_t out_bound, uint64_t in_bound) {
  return (link.out == no_edge || out_bound <= link.out ? needless_out : 0) |
         (link.in == no_edge || in_bound <= link.in ? needless_in : 0);
}

/// A GPU thread looks for the common neighbours of a link's ends, from the end that has fewer.
struct MarkLink : Suspects {
  int64_t first;
  uint8_t* marks;

  RANKWISE_PORTABLE void operator()(int64_t index) const {
    const Link direct = graph.links[first + index];
    const bool owner_leads = graph.degree(direct.owner) < graph.degree(direct.other);
    const int32_t leader = owner_leads ? direct.owner : direct.other;
    const int32_t follower = owner_leads ? direct.other : direct.owner;
    const uint32_t last = include(leader, follower) ? graph.starts[leader + 1] : 0;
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
class VertexMarker : Suspects {
 public:
  explicit VertexMarker(const Suspects& suspects) : Suspects(suspects), slots_(graph.vertices) {}

  void mark(int64_t vertex, uint8_t* marks) {
    const std::span<const Link> links = links_of(vertex);
    bounds_.assign(links.size() + 1, {no_edge, no_edge});
    for (size_t index = 0; index < links.size(); ++index) {
      if (include(vertex, links[index].other)) slots_[links[index].other] = index + 1;
    }
    for (const Link link : links.first(are_touched[vertex] != 0 ? links.size() : 0)) {
      if (is_hub(graph, link.other)) continue;
      for (const Link& further : links_of(link.other)) {
        const uint32_t slot = slots_[further.other];
        auto& [out, in] = bounds_[slot];
        out = std::min(out, detour_bound(link.out, further.out));
        in = std::min(in, detour_bound(further.in, link.in));
      }
    }
    for (size_t index = 0; index < links.size(); ++index) {
      marks[graph.starts[vertex] + index] =
          mark_of(links[index], bounds_[index + 1].first, bounds_[index + 1].second);
      slots_[links[index].other] = 0;
    }
  }

 private:
  std::span<const Link> links_of(int64_t vertex) const {
    return {graph.links.address() + graph.starts[vertex], graph.degree(vertex)};
  }

  std::vector<uint32_t>
      slots_;  ///< By vertex. Slot 0 takes the ways that end at no neighbour, which saves a branch.
  std::vector<std::pair<uint64_t, uint64_t>> bounds_;
};

}  // namespace

void mark_needless_edges(Stream& stream, const LinkLists& graph, const uint8_t* are_touched, Range some,
                         uint8_t* marks) {
  const Suspects suspects{graph, are_touched};
  if (stream.on_gpu() || some.empty())
    return for_each_index(stream, some.size(), MarkLink{suspects, some.begin, marks});
  const Range owners{graph.links[some.begin].owner, graph.links[some.end - 1].owner + 1};
#pragma omp parallel num_threads(stream.threads()) if (some.size() > 1024)
  {
    VertexMarker marker(suspects);
#pragma omp for schedule(dynamic, 32)
    for (int64_t vertex = owners.begin; vertex < owners.end; ++vertex) marker.mark(vertex, marks);
  }
}

}  // namespace rankwise::apsp
