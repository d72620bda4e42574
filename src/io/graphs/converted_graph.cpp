#include "src/io/graphs/converted_graph.hpp"

#include <bit>

#include "src/io/arrays/array_views.hpp"
#include "src/io/datasets/dataset_array.hpp"
#include "src/io/datasets/own_file.hpp"
#include "src/io/graphs/edge_collector.hpp"
#include "src/io/sources/source_kind.hpp"
#include "src/io/writing/converted_arrays.hpp"

namespace rankwise::io {
namespace {

/// One field of every edge.
class EdgeField final : public Array {
 public:
  EdgeField(std::shared_ptr<const EdgeList> list, int64_t apsp::Edge::*field, ElementType type)
      : Array({"", "", {std::ssize(list->edges)}, type}), list_(std::move(list)), field_(field) {}

  void read(const Box& box, std::byte* to, int /*threads*/) override {
    auto* value = reinterpret_cast<int64_t*>(to);
    for (int64_t edge = box[0].begin; edge < box[0].end; ++edge) {
      const int64_t stored = list_->edges[edge].*field_;
      *value++ =
          description().type.is_integer() ? stored : std::bit_cast<int64_t>(from_order_key<double>(stored));
    }
  }

 private:
  std::shared_ptr<const EdgeList> list_;
  int64_t apsp::Edge::*field_;
};

Vertices read_vertices(const OwnFile& file) {
  if (file.has("vertices")) {
    Vertices listed = file.dataset("vertices")->holds_text() ? Vertices(file.list<std::string>("vertices"))
                                                             : Vertices(file.list<int64_t>("vertices"));
    if (listed.size() > most_vertices || listed.repeated()) throw file.damaged("/vertices repeats itself");
    return listed;
  }
  const int64_t count = file.number("vertex_count");
  if (count < 1 || count > most_vertices) throw file.damaged("its vertex_count is impossible");
  return Vertices(Range{0, count}.shifted(file.number("first_vertex")));
}

template <class Weight>
void add_stored_edges(const OwnFile& file, const GraphOptions& options, int64_t vertices,
                      EdgeCollector& edges) {
  const Shape shape{file.dataset("source")->shape.front()};
  const std::vector<int64_t> sources = file.values<int64_t>("source", shape);
  const std::vector<int64_t> targets = file.values<int64_t>("target", shape);
  const DatasetPointer stored = file.dataset("weight");
  if (stored->shape != shape) throw file.damaged("the size of /weight does not fit the rest");
  const std::vector<Weight> weights = read_values<Weight>(
      *widened(dataset_array(*stored, options.reading), type_of<Weight>), whole(shape), 1);
  edges.reserve(shape.front());
  for (int64_t edge = 0; edge < shape.front(); ++edge) {
    if (!Range{0, vertices}.contains(sources[edge]) || !Range{0, vertices}.contains(targets[edge]))
      throw file.damaged(fmt::format("edge {} leads to no vertex", edge));
    Cell weight{.kind = is_missing(weights[edge])    ? Cell::Kind::named_missing
                        : std::is_integral_v<Weight> ? Cell::Kind::integer
                                                     : Cell::Kind::real,
                .real = static_cast<double>(weights[edge])};
    if constexpr (std::is_integral_v<Weight>) weight.integer = weights[edge];
    edges.add(sources[edge], targets[edge], weight, "-inf", edge);
  }
}

}  // namespace

ArrayOutput convert_graph(Graph graph) {
  if (auto* matrix = std::get_if<WeightMatrix>(&graph.weights)) {
    const Array::Description& stored = matrix->reader->description();
    Array::Description plain{stored.label,  "weights", stored.shape, stored.type,
                             stored.marker, {},        stored.units};
    if (graph.vertices.consecutive().empty()) {
      const Coordinate labels{graph.vertices.column(graph.vertices.all_positions()), {}};
      plain.axes = {{"source", 0, labels}, {"target", 0, labels}};
    }
    std::vector<KeyArray> arrays;
    arrays.push_back({redescribed(std::move(matrix->reader), std::move(plain))});
    return convert_arrays(std::move(arrays));
  }
  ArrayOutput output;
  output.layout.texts = {{converted_mark, "graph"}, {"direction", graph.is_directed ? "" : "undirected"}};
  if (const Range ids = graph.vertices.consecutive(); !ids.empty()) {
    output.layout.numbers = {{"first_vertex", ids.begin}, {"vertex_count", ids.size()}};
  } else {
    output.layout.small.push_back(
        {"vertices", "vertices", graph.vertices.column(graph.vertices.all_positions())});
  }
  const auto list = std::make_shared<const EdgeList>(std::get<EdgeList>(std::move(graph.weights)));
  output.add("source", {"edge"}, std::make_unique<EdgeField>(list, &apsp::Edge::from, type_of<int64_t>));
  output.add("target", {"edge"}, std::make_unique<EdgeField>(list, &apsp::Edge::to, type_of<int64_t>));
  output.add("weight", {"edge"}, std::make_unique<EdgeField>(list, &apsp::Edge::weight, list->weight_type));
  return output;
}

Graph read_converted_graph(const std::string& path, const GraphOptions& options) {
  const OwnFile file(path, "graph", "convert it again");
  const bool is_directed = file.text("direction") != "undirected";
  if (options.directed && !is_directed)
    throw bad_input("{} was converted as undirected; convert it again with --directed", path);
  Vertices vertices = read_vertices(file);
  const EdgeCollector none([&](int64_t edge) { return fmt::format("{}, edge {}", path, edge); }, options);
  const bool are_integers = file.dataset("weight")->type == type_of<int64_t>;
  EdgeList list = none.collect(options.reading.team, 1, [&](int64_t /*task*/, EdgeCollector& edges) {
    (are_integers ? add_stored_edges<int64_t> : add_stored_edges<double>)(file, options, vertices.size(),
                                                                          edges);
  });
  Graph graph = graph_of_edges(path, std::move(vertices), std::move(list), options.reading.team.threads);
  graph.is_directed = is_directed;
  return graph;
}

}  // namespace rankwise::io
