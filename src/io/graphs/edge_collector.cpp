#include "src/io/graphs/edge_collector.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <tuple>

#include "src/io/strings.hpp"

namespace rankwise::io {
namespace {

/// Deals the edges into buckets by their source, unless they come in that order, and sorts each bucket.
void sort_edges(std::vector<apsp::Edge>& edges, int64_t vertices, int threads) {
  constexpr int bucket_bits = 12;
  const int shift = std::max(0, static_cast<int>(std::bit_width<uint64_t>(vertices)) - bucket_bits);
  const auto bucket_of = [&](const apsp::Edge& edge) { return edge.from >> shift; };
  std::vector<int64_t> starts((vertices >> shift) + 2);
  for (const apsp::Edge& edge : edges) ++starts[bucket_of(edge) + 1];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (!std::ranges::is_sorted(edges, {}, bucket_of)) {
    std::vector<apsp::Edge> dealt(edges.size());
    std::vector<int64_t> next = starts;
    for (const apsp::Edge& edge : edges) dealt[next[bucket_of(edge)]++] = edge;
    edges = std::move(dealt);
  }
  const auto order = [](const apsp::Edge& edge) { return std::pair(edge.from << 31 | edge.to, edge.weight); };
#pragma omp parallel for num_threads(threads) schedule(dynamic, 16) if (edges.size() > 1 << 16)
  for (size_t bucket = 1; bucket < starts.size(); ++bucket) {
    const std::span own(edges.begin() + starts[bucket - 1], edges.begin() + starts[bucket]);
    if (!std::ranges::is_sorted(own, {}, order)) std::ranges::sort(own, {}, order);
  }
}

}  // namespace

EdgeCollector::EdgeCollector(std::function<std::string(int64_t)> place, const GraphOptions& options)
    : place_(std::move(place)),
      reader_(options.reading, ' '),
      undirected_(options.undirected),
      unweighted_(options.unweighted) {}

void EdgeCollector::add(int64_t from, int64_t to, const Cell& weight, std::string_view text, int64_t line) {
  if (weight.kind == Cell::Kind::named_missing || (std::isinf(weight.real) && weight.real > 0)) return;
  if (unweighted_) return add(from, to);
  if (weight.is_word() || std::isinf(weight.real) || is_missing(weight.integer))
    throw bad_input("{}: {} is not a number that can be a weight", place_(line), excerpt(text));
  if (!weight.is_number())
    throw bad_input("{}: the weight is missing; give one, or leave such edges out with --missing '{}'",
                    place_(line), text);

  if (weight.kind == Cell::Kind::real) make_weights_real();
  add_key(from, to, real_weights_ ? order_key(weight.real) : weight.integer);
}

void EdgeCollector::make_weights_real() {
  if (std::exchange(real_weights_, true)) return;
  for (apsp::Edge& edge : edges_) edge.weight = order_key(static_cast<double>(edge.weight));
}

std::vector<EdgeCollector> EdgeCollector::collect_own(const Crew& crew, int64_t tasks,
                                                      const Read& read_task) const {
  const Range mine = crew.own(tasks);
  std::vector<EdgeCollector> own(mine.size(), *this);
  crew.run(tasks, [&](int64_t task) {
    EdgeCollector apart = *this;  // from the cache lines of other threads
    read_task(task, apart);
    own[task - mine.begin] = std::move(apart);
  });
  return own;
}

EdgeList EdgeCollector::join(const Crew& crew, int64_t tasks, std::vector<EdgeCollector> own) {
  struct Size {
    int64_t edges;
    bool are_real;
  };
  const auto of = [&, first = crew.own(tasks).begin](int64_t task) -> EdgeCollector& {
    return own[task - first];
  };
  std::vector<int64_t> starts{0};
  bool are_real = false;
  for (const Size size : crew.map(tasks, [&](int64_t task) {
         return Size{std::ssize(of(task).edges_), of(task).real_weights_};
       })) {
    starts.push_back(starts.back() + size.edges);
    are_real = are_real || size.are_real;
  }
  const ElementType type = are_real ? type_of<double> : type_of<int64_t>;
  if (tasks == 1) return {type, std::move(own.front().edges_)};

  std::vector<apsp::Edge> all(starts.back());
  crew.run(tasks, [&](int64_t task) {
    if (are_real) of(task).make_weights_real();
    std::ranges::copy(std::exchange(of(task).edges_, {}), all.begin() + starts[task]);
  });
  crew.complete(all.data(), sizeof(apsp::Edge), starts);
  return {type, std::move(all)};
}

Graph graph_of_edges(const std::string& name, Vertices vertices, EdgeList list, int threads) {
  sort_edges(list.edges, vertices.size(), threads);
  const auto parallel = [](const apsp::Edge& a, const apsp::Edge& b) {
    return a.from == b.from && a.to == b.to;
  };
  list.edges.erase(std::unique(list.edges.begin(), list.edges.end(), parallel), list.edges.end());
  return {name, "", std::move(vertices), std::move(list)};
}

}  // namespace rankwise::io
