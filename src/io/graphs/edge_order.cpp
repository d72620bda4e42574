#include "src/io/graphs/edge_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>

#include "kernels/runtime/huge_pages.hpp"

namespace rankwise::io {
namespace {

using Edges = std::span<apsp::Edge>;

void sort_few_edges(Edges edges) {
  const auto order = [](const apsp::Edge& edge) { return std::pair(edge.from << 31 | edge.to, edge.weight); };
  if (!std::ranges::is_sorted(edges, {}, order)) std::ranges::sort(edges, {}, order);
}

/// Where each of `count` buckets starts, and the last ends.
template <class BucketOf>
std::vector<int64_t> bucket_starts(Edges edges, int64_t count, BucketOf bucket_of) {
  std::vector<int64_t> starts(count + 1);
  for (const apsp::Edge& edge : edges) ++starts[bucket_of(edge) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  return starts;
}

/// `next` starts as the buckets do. The processor cannot foresee so many streams of writes.
template <class BucketOf>
void deal_edges(Edges edges, Edges to, std::vector<int64_t> next, BucketOf bucket_of) {
  for (const apsp::Edge& edge : edges) {
    const int64_t place = next[bucket_of(edge)]++;
    __builtin_prefetch(&to[std::min(place + 4, std::ssize(to) - 1)], 1);
    to[place] = edge;
  }
}

/// Edges are dealt by the top bits of their source, unless they come in that order, and back by the others.
void sort_edges(std::vector<apsp::Edge>& edges, int64_t vertices, int threads) {
  constexpr int bucket_bits = 10;
  const int shift = std::max(0, static_cast<int>(std::bit_width<uint64_t>(vertices)) - bucket_bits);
  const int64_t sources_per_bucket = int64_t{1} << shift;
  const auto top_of = [shift](const apsp::Edge& edge) { return edge.from >> shift; };
  const auto rest_of = [=](const apsp::Edge& edge) { return edge.from & (sources_per_bucket - 1); };
  const std::vector<int64_t> starts = bucket_starts(edges, (vertices >> shift) + 1, top_of);
  std::vector<apsp::Edge> dealt =
      blank_edges(std::ranges::is_sorted(edges, {}, top_of) ? 0 : std::ssize(edges));
  if (!dealt.empty()) deal_edges(edges, dealt, starts, top_of);

#pragma omp parallel for num_threads(threads) schedule(dynamic, 4) if (edges.size() > 1 << 16)
  for (size_t bucket = 1; bucket < starts.size(); ++bucket) {
    const int64_t count = starts[bucket] - starts[bucket - 1];
    const Edges own = Edges(edges).subspan(starts[bucket - 1], count);
    const Edges from = dealt.empty() ? Edges() : Edges(dealt).subspan(starts[bucket - 1], count);
    if (std::ssize(from) < ceil_div(sources_per_bucket, 16)) {
      std::ranges::copy(from, own.begin());
      sort_few_edges(own);
      continue;
    }
    const std::vector<int64_t> firsts = bucket_starts(from, sources_per_bucket, rest_of);
    deal_edges(from, own, firsts, rest_of);
    for (int64_t source = 0; source < sources_per_bucket; ++source)
      sort_few_edges(own.subspan(firsts[source], firsts[source + 1] - firsts[source]));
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
