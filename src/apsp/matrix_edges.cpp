#include "src/apsp/matrix_edges.hpp"

#include "comm/partition.hpp"
#include "kernels/primitives/order_key.hpp"

namespace rankwise::apsp {
namespace {

constexpr int64_t sampled_rows = 16;
constexpr int64_t cells_read_at_once = 1 << 22;

void add_edges(const io::WeightMatrix& matrix, Range rows, int threads, std::vector<Edge>& edges) {
  const int64_t vertices = matrix.reader->description().shape[1];
  WeightTypes::visit(matrix.reader->description().type, [&]<class Weight>(Weight) {
    const std::vector<Weight> cells = io::read_values<Weight>(*matrix.reader, {rows, {0, vertices}}, threads);
    for (int64_t cell = 0; cell < std::ssize(cells); ++cell) {
      if (is_edge(cells[cell], matrix.zero_is_edge))
        edges.push_back({rows.begin + cell / vertices, cell % vertices, order_key(cells[cell])});
    }
  });
}

bool weigh_the_same(const std::vector<Edge>& edges) {
  return std::ranges::adjacent_find(edges, std::not_equal_to(), &Edge::weight) == edges.end();
}

}  // namespace

SparseSize size_up(const io::Graph& graph, int64_t sources) {
  const int64_t vertices = graph.vertices.size();
  if (const auto* list = std::get_if<io::EdgeList>(&graph.weights))
    return {vertices, std::ssize(list->edges), sources, weigh_the_same(list->edges)};
  const std::vector<Range> bands = Range{0, vertices}.pieces(ceil_div(vertices, sampled_rows));
  std::vector<Edge> edges;
  for (const Range band : bands)
    add_edges(std::get<io::WeightMatrix>(graph.weights), Range{0, 1}.shifted((band.begin + band.end) / 2), 1,
              edges);
  return {vertices, std::ssize(edges) / std::ssize(bands) * vertices, sources, weigh_the_same(edges)};
}

const io::EdgeList& as_edge_list(const Context& context, io::Graph& graph) {
  if (const auto* matrix = std::get_if<io::WeightMatrix>(&graph.weights)) {
    const auto phase = context.during(Phase::read);
    const int64_t vertices = graph.vertices.size();
    std::vector<Edge> own;
    const Range share = Partition(vertices, context.world.size()).share(context.world.rank());
    for (const Range rows : share.pieces(ceil_div(cells_read_at_once, vertices))) {
      add_edges(*matrix, rows, context.stream().threads(), own);
      SparseSize{vertices, std::ssize(own), 1}.require_memory(context, type_of<uint32_t>);
    }
    const bool are_integers = matrix->reader->description().type.is_integer();
    graph.weights =
        io::EdgeList{are_integers ? type_of<int64_t> : type_of<double>, context.world.all_gather_joined(own)};
  }
  return std::get<io::EdgeList>(graph.weights);
}

}  // namespace rankwise::apsp
