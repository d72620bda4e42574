#include "src/io/graphs/graph_sources.hpp"

#include "kernels/primitives/order_key.hpp"
#include "src/io/arrays/array_source.hpp"

namespace rankwise::io {

PathResult shortest_paths(Context& context, const Graph& graph, int threads, PathOptions options,
                          Sink* sink) {
  const Names names{graph.name, [&](int64_t vertex) { return graph.vertices.name(vertex); }};
  if (const auto* const matrix = std::get_if<WeightMatrix>(&graph.weights)) {
    ArraySource source(*matrix->reader, {.threads = threads});
    source.names = names;
    options.zero_edges = matrix->zero_is_edge;
    return rankwise::shortest_paths(context, source, options, sink);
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
  return rankwise::shortest_paths(context, {graph.vertices.size(), from, to, weights, names}, options, sink);
}

}  // namespace rankwise::io
