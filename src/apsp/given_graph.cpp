#include "src/apsp/given_graph.hpp"

#include <fmt/ranges.h>

#include "kernels/primitives/order_key.hpp"
#include "src/apsp/method_choice.hpp"
#include "src/core/base/adjusted_matrix.hpp"
#include "src/core/base/edge_order.hpp"
#include "src/core/base/large_vector.hpp"
#include "src/core/base/widening.hpp"
#include "src/core/library/agreement.hpp"
#include "src/core/library/input_array.hpp"

namespace rankwise::apsp {
namespace {

constexpr int64_t edges_at_once = 1 << 16;

void require_vertex_count(const std::string& name, int64_t vertices) {
  if (vertices < 1 || vertices > most_vertices)
    throw bad_input("{}: a graph has from 1 to {} vertices, not {}", name, most_vertices, vertices);
}

constexpr const char* whole_graphs = "their graphs, though each must pass the whole";

/// Collective. Goes by a few rows.
void require_same_matrix(World& world, Array& matrix) {
  const auto [vertices, bytes] = std::pair(matrix.description().shape[1], matrix.description().type.bytes);
  const std::vector<int64_t> rows = sampled_rows(vertices);
  std::vector<std::byte> cells(std::ssize(rows) * vertices * bytes);
  for (int64_t index = 0; index < std::ssize(rows); ++index)
    matrix.read({{rows[index], rows[index] + 1}, {0, vertices}}, &cells[index * vertices * bytes], 1);
  require_same_lists(world, whole_graphs, cells);
}

/// The columns of a caller's edges, as int64 or, for weights that are no integers, float64.
class EdgeColumns {
 public:
  /// Collective.
  EdgeColumns(Session& session, const Edges& edges, std::string name)
      : name_(std::move(name)), threads_(session.threads()), vertices_(edges.vertices) {
    from_ = open(session, edges.from, "from");
    to_ = open(session, edges.to, "to");
    if (edges.weights) weights_ = open(session, *edges.weights, "weights");
  }

  Location location() const { return from_.location; }

  void reverse() { std::swap(from_.array, to_.array); }

  EdgeList list(bool is_undirected) const {
    const bool has_integers = !weights_.array || weights_.description().type.is_integer();
    return has_integers ? list_as<int64_t>(is_undirected) : list_as<double>(is_undirected);
  }

 private:
  InputArray open(Session& session, const Input& given, const std::string& label) const {
    InputArray input = InputArray::whole_on_each_rank(session, given, label);
    const Array::Description& stored = input.description();
    if (const int64_t edges = from_.array ? from_.rows() : input.rows(); stored.shape != Shape{edges})
      throw bad_input("{}: the shape is {}, and there are {}", label, fmt::join(stored.shape, " x "),
                      counted(edges, "edge"));
    const bool has_integers = stored.type.is_integer() && !stored.packing;
    if (!has_integers && label != "weights")
      throw bad_input("{}: vertices are integers, not {}", label, stored.type.name());
    input.array = widened(std::move(input.array), has_integers ? type_of<int64_t> : type_of<double>);
    return input;
  }

  template <class Weight>
  EdgeList list_as(bool is_undirected) const {
    EdgeList list{type_of<Weight>, large_room<Edge>((is_undirected ? 2 : 1) * from_.rows())};
    for (const Range some : Range{0, from_.rows()}.pieces(edges_at_once)) {
      const auto from = read_values<int64_t>(*from_.array, {some}, threads_);
      const auto to = read_values<int64_t>(*to_.array, {some}, threads_);
      const auto weights = weights_.array ? read_values<Weight>(*weights_.array, {some}, threads_)
                                          : std::vector<Weight>(some.size(), 1);
      for (int64_t edge = 0; edge < some.size(); ++edge) {
        for (const int64_t end : {from[edge], to[edge]}) {
          if (end < 0 || end >= vertices_)
            throw bad_input("{}, edge {}: the vertices are 0-{}, and {} is none", name_, some.begin + edge,
                            vertices_ - 1, end);
        }
        if (is_missing(weights[edge]))
          throw bad_input("{}, edge {}: the weight is missing", name_, some.begin + edge);
        if (!is_edge(weights[edge], true)) continue;
        list.edges.push_back({from[edge], to[edge], order_key(weights[edge])});
        if (is_undirected) list.edges.push_back({to[edge], from[edge], order_key(weights[edge])});
      }
    }
    sort_edges(list.edges, vertices_, threads_);
    return list;
  }

  std::string name_;
  int threads_;
  int64_t vertices_;
  InputArray from_;
  InputArray to_;
  InputArray weights_;
};

}  // namespace

GivenGraph open_graph(Session& session, const Input& matrix, const PathOptions& options) {
  InputArray input = InputArray::whole_on_each_rank(session, matrix, "matrix");
  const Array::Description given = input.description();
  const int64_t vertices = input.rows();
  if (given.shape != Shape{vertices, vertices})
    throw bad_input("the matrix has the shape {}, but that of a graph is square",
                    fmt::join(given.shape, " x "));
  require_vertex_count(given.label, vertices);
  // A source has the same rows for all ranks by its contract.
  if (session.world().size() > 1 && std::holds_alternative<View>(matrix))
    require_same_matrix(session.world(), *input.array);
  WeightMatrix weights{adjusted_matrix(widened(std::move(input.array)),
                                       {options.undirected, false, options.zero_edges, options.reverse}),
                       options.zero_edges};
  return {{given.label, {vertices, given.names.column}, std::move(weights)}, input.location};
}

GivenGraph open_graph(Session& session, const Edges& edges, const PathOptions& options) {
  const std::string name = edges.names.input.empty() ? "the graph" : edges.names.input;
  require_same(session.world(), "their graphs",
               fmt::format("{} vertices, weights {}", edges.vertices, edges.weights.has_value()));
  require_vertex_count(name, edges.vertices);
  EdgeColumns columns(session, edges, name);
  if (options.reverse) columns.reverse();
  EdgeList list = columns.list(options.undirected);
  require_same_lists(session.world(), whole_graphs, list.edges);
  return {{name, {edges.vertices, guarded(session, edges.names).column}, std::move(list)},
          columns.location()};
}

}  // namespace rankwise::apsp
