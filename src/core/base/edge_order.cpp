// Edges are dealt into buckets by the top bits of their source, and each bucket is sorted within the cache.
#include "src/core/base/edge_order.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

#include "src/core/base/key_sorter.hpp"

namespace rankwise {
namespace {

/// An edge in two thirds of the memory.
struct Packed {
  int64_t ends;  ///< The source above the target.
  int64_t weight;
};

/// Returns how many edges are left at the front: the lightest of each set of parallel ones. The `ends` differ
/// in their lowest `bits` bits only.
int64_t sort_bucket(std::span<Packed> edges, int bits, KeySorter& sorter) {
  if (edges.empty()) return 0;
  const int64_t common = edges.front().ends >> bits << bits;
  const KeySorter::Sorted sorted = sorter.sort(std::ssize(edges), bits, [&](int64_t at) {
    return std::pair(edges[at].ends - common, edges[at].weight);
  });
  int64_t kept = 0;
  for (size_t at = 0; at < edges.size(); ++at) {
    if (at > 0 && sorted.keys[at] == sorted.keys[at - 1]) {
      edges[kept - 1].weight = std::min(edges[kept - 1].weight, sorted.items[at]);
    } else {
      edges[kept++] = {common + static_cast<int64_t>(sorted.keys[at]), sorted.items[at]};
    }
  }
  return kept;
}

}  // namespace

void sort_edges(std::vector<apsp::Edge>& edges, int64_t vertices, int threads) {
  const int vertex_bits = static_cast<int>(std::bit_width<uint64_t>(vertices));
  const auto ends_of = [=](const apsp::Edge& edge) { return edge.from << vertex_bits | edge.to; };
  if (std::ranges::adjacent_find(edges, std::greater_equal(), ends_of) == edges.end()) return;

  constexpr int bucket_bits = 10;
  const int source_bits = std::max(0, vertex_bits - bucket_bits);
  const int64_t buckets = (vertices >> source_bits) + 1;
  const int64_t count = std::ssize(edges);
  std::vector<int64_t> starts(buckets + 1);
  for (const apsp::Edge& edge : edges) ++starts[(edge.from >> source_bits) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());

  const Allocation memory = make_cpu_stream(1)->allocate(count * int64_t{sizeof(Packed)});
  auto* const dealt = reinterpret_cast<Packed*>(memory.get());
  std::vector<int64_t> next = starts;
  for (const apsp::Edge& edge : edges) {
    const int64_t place = next[edge.from >> source_bits]++;
    // The processor cannot foresee so many streams of writes.
    __builtin_prefetch(dealt + std::min(place + 8, count), 1);
    dealt[place] = {ends_of(edge), edge.weight};
  }

  const auto unpack = [=](Packed edge) {
    return apsp::Edge{edge.ends >> vertex_bits, edge.ends & ((int64_t{1} << vertex_bits) - 1), edge.weight};
  };
  std::vector<int64_t> kept(buckets + 1);
#pragma omp parallel num_threads(threads) if (count > 1 << 16)
  {
    KeySorter sorter;
#pragma omp for schedule(dynamic, 4)
    for (int64_t bucket = 0; bucket < buckets; ++bucket) {
      kept[bucket + 1] = sort_bucket({dealt + starts[bucket], dealt + starts[bucket + 1]},
                                     source_bits + vertex_bits, sorter);
    }
#pragma omp single
    std::partial_sum(kept.begin(), kept.end(), kept.begin());
#pragma omp for schedule(dynamic, 4)
    for (int64_t bucket = 0; bucket < buckets; ++bucket) {
      const std::span own(dealt + starts[bucket], kept[bucket + 1] - kept[bucket]);
      std::ranges::transform(own, edges.begin() + kept[bucket], unpack);
    }
  }
  edges.resize(kept.back());
}

}  // namespace rankwise
