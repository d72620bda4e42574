#include "src/io/graphs/edge_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

#include "kernels/runtime/huge_pages.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::io {
namespace {

/// An edge in two thirds of the memory, which sorts as it is.
struct Packed {
  int64_t ends;
  int64_t weight;

  static Packed of(const apsp::Edge& edge) { return {edge.from << 31 | edge.to, edge.weight}; }
  static Packed of(Packed edge) { return edge; }
  apsp::Edge unpacked() const { return {ends >> 31, ends & Vertices::most, weight}; }
  bool operator<(const Packed& other) const {
    return ends != other.ends ? ends < other.ends : weight < other.weight;
  }
};

/// Deals edges into `buckets` by `bucket_of(source)`. Returns where each starts, and the last ends.
template <class Edge, class BucketOf>
std::vector<int64_t> deal_edges(std::span<Edge> edges, Packed* to, int64_t buckets, BucketOf bucket_of) {
  std::vector<int64_t> starts(buckets + 1);
  for (const Edge& edge : edges) ++starts[bucket_of(Packed::of(edge).ends >> 31) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::vector<int64_t> next = starts;
  for (const Edge& edge : edges) {
    const Packed packed = Packed::of(edge);
    const int64_t place = next[bucket_of(packed.ends >> 31)]++;
    // The processor cannot foresee so many streams of writes.
    __builtin_prefetch(to + std::min(place + 8, std::ssize(edges)), 1);
    to[place] = packed;
  }
  return starts;
}

void sort_packed(std::span<Packed> edges) {
  if (!std::is_sorted(edges.begin(), edges.end())) std::sort(edges.begin(), edges.end());
}

/// Edges are dealt by the top bits of their source, and then, within the cache, by the others.
void sort_edges(std::span<apsp::Edge> edges, int64_t vertices, int threads) {
  if (std::ranges::is_sorted(edges, std::less(), [](const apsp::Edge& edge) { return Packed::of(edge); }))
    return;
  constexpr int bucket_bits = 10;
  const int shift = std::max(0, static_cast<int>(std::bit_width<uint64_t>(vertices)) - bucket_bits);
  const int64_t sources_per_bucket = int64_t{1} << shift;
  const Allocation memory = make_cpu_stream(1)->allocate(std::ssize(edges) * int64_t{sizeof(Packed)});
  auto* const dealt = reinterpret_cast<Packed*>(memory.get());
  const std::vector<int64_t> starts =
      deal_edges(edges, dealt, (vertices >> shift) + 1, [shift](int64_t source) { return source >> shift; });

#pragma omp parallel num_threads(threads) if (edges.size() > 1 << 16)
  {
    std::vector<Packed> spare;
#pragma omp for schedule(dynamic, 4)
    for (size_t bucket = 1; bucket < starts.size(); ++bucket) {
      std::span own(dealt + starts[bucket - 1], dealt + starts[bucket]);
      std::vector<int64_t> firsts{0, std::ssize(own)};
      if (shift > 0 && 16 * std::ssize(own) > sources_per_bucket) {
        spare.resize(std::max(spare.size(), own.size()));
        firsts = deal_edges(own, spare.data(), sources_per_bucket,
                            [=](int64_t source) { return source & (sources_per_bucket - 1); });
        own = {spare.data(), own.size()};
      }
      for (size_t run = 1; run < firsts.size(); ++run)
        sort_packed(own.subspan(firsts[run - 1], firsts[run] - firsts[run - 1]));
      std::ranges::transform(own, edges.begin() + starts[bucket - 1], &Packed::unpacked);
    }
  }
}

}  // namespace

std::vector<apsp::Edge> room_for_edges(int64_t count) {
  std::vector<apsp::Edge> edges;
  edges.reserve(count);
  prefer_huge_pages(edges.data(), count * int64_t{sizeof(apsp::Edge)});
  return edges;
}

std::vector<apsp::Edge> blank_edges(int64_t count) {
  std::vector<apsp::Edge> edges = room_for_edges(count);
  edges.resize(count);
  return edges;
}

std::vector<int64_t> number_ids(std::vector<apsp::Edge>& edges, std::vector<int64_t> ids) {
  const auto for_each_end = [&](const auto& visit) {
    for (apsp::Edge& edge : edges) visit(edge.from), visit(edge.to);
    for (int64_t& id : ids) visit(id);
  };
  int64_t low = std::numeric_limits<int64_t>::max();
  int64_t high = std::numeric_limits<int64_t>::min();
  for_each_end([&](int64_t id) { low = std::min(low, id), high = std::max(high, id); });

  std::vector<int64_t> sorted;
  if (int128{high} - low < 4 * int128{std::ssize(edges)}) {
    std::vector<uint32_t> places(high - low + 1);
    for_each_end([&](int64_t id) { places[id - low] = 1; });
    for (size_t offset = 0; offset < places.size(); ++offset) {
      if (std::exchange(places[offset], sorted.size()) != 0)
        sorted.push_back(low + static_cast<int64_t>(offset));
    }
    for_each_end([&](int64_t& id) { id = places[id - low]; });
    return sorted;
  }
  std::unordered_map<int64_t, int64_t> places;
  for_each_end([&](int64_t id) { places.try_emplace(id); });
  for (const auto& entry : places) sorted.push_back(entry.first);
  std::ranges::sort(sorted);
  for (int64_t place = 0; place < std::ssize(sorted); ++place) places[sorted[place]] = place;
  for_each_end([&](int64_t& id) { id = places[id]; });
  return sorted;
}

Graph graph_of_edges(const std::string& name, Vertices vertices, EdgeList list, int threads) {
  if (vertices.size() > Vertices::most)
    throw bad_input("{}: a graph has from 1 to {} vertices, not {}", name, Vertices::most, vertices.size());
  sort_edges(list.edges, vertices.size(), threads);
  const auto parallel = [](const apsp::Edge& a, const apsp::Edge& b) {
    return a.from == b.from && a.to == b.to;
  };
  list.edges.erase(std::unique(list.edges.begin(), list.edges.end(), parallel), list.edges.end());
  return {name, "", std::move(vertices), std::move(list)};
}

}  // namespace rankwise::io
