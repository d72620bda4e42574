#include "src/io/graphs/graph_sources.hpp"

#include "kernels/primitives/order_key.hpp"
#include "src/io/arrays/array_source.hpp"

namespace rankwise::io {
namespace {

/// Returns `job(given, options)`, where that is a matrix or edges.
template <class Options, class Job>
auto with_sources(const Graph& graph, int threads, Options options, Job job) {
  const Names names{graph.name, [&](int64_t vertex) { return graph.vertices.name(vertex); }};
  if (const auto* const matrix = std::get_if<WeightMatrix>(&graph.weights)) {
    ArraySource source(*matrix->reader, {.threads = threads});
    source.names = names;
    options.zero_edges = matrix->zero_is_edge;
    return job(Input(source), options);
  }
  const auto& list = std::get<EdgeList>(graph.weights);
  const std::vector<apsp::Edge>& edges = list.edges;
  const int64_t count = std::ssize(edges);
  ColumnSource<int64_t> from(count, [&](int64_t edge) { return edges[edge].from; });
  ColumnSource<int64_t> to(count, [&](int64_t edge) { return edges[edge].to; });
  ColumnSource<int64_t> integers(count, [&](int64_t edge) { return edges[edge].weight; });
  ColumnSource<double> reals(count, [&](int64_t edge) { return from_order_key<double>(edges[edge].weight); });
  rankwise::Source& weights =
      list.weight_type.is_integer() ? static_cast<rankwise::Source&>(integers) : reals;
  return job(Edges{graph.vertices.size(), from, to, weights, names}, options);
}

}  // namespace

PathResult shortest_paths(Context& context, const Graph& graph, int threads, const PathOptions& options,
                          Sink* sink) {
  return with_sources(graph, threads, options, [&](const auto& given, const PathOptions& own) {
    return rankwise::shortest_paths(context, given, own, sink);
  });
}

NearestResult nearest_targets(Context& context, const Graph& graph, int threads, const PathOptions& options) {
  return with_sources(graph, threads, options, [&](const auto& given, const PathOptions& own) {
    return rankwise::nearest_targets(context, given, own);
  });
}

CentralityResult centrality(Context& context, const Graph& graph, int threads,
                            const CentralityOptions& options) {
  return with_sources(graph, threads, options, [&](const auto& given, const CentralityOptions& own) {
    return rankwise::centrality(context, given, own);
  });
}

}  // namespace rankwise::io
