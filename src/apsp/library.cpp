// rankwise/paths.hpp.
#include "comm/partition.hpp"
#include "rankwise/paths.hpp"
#include "src/apsp/answers.hpp"
#include "src/apsp/solver.hpp"
#include "src/apsp/step_choice.hpp"
#include "src/core/adjusted_matrix.hpp"
#include "src/core/edge_order.hpp"
#include "src/core/library/input_array.hpp"
#include "src/core/library/result_array.hpp"
#include "src/core/widening.hpp"

namespace rankwise {
namespace {

std::string describe_paths(const PathOptions& options) {
  return fmt::format(
      "shortest_paths, method {}, undirected {}, zero_edges {}, summary {}, predecessors {}, grid {}, "
      "sources {}",
      static_cast<int>(options.method), options.undirected, options.zero_edges, options.summary,
      options.predecessors, options.grid.value_or(0),
      options.sources ? fmt::format("[{}]", fmt::join(*options.sources, " ")) : "all");
}

void require_vertex_count(int64_t vertices) {
  if (vertices < 1 || vertices > Vertices::most)
    throw bad_input("a graph has from 1 to {} vertices, not {}", Vertices::most, vertices);
}

apsp::Request request_of(const PathOptions& options, int64_t vertices) {
  if (options.summary && options.predecessors)
    throw wrong_usage("a summary has no matrix of predecessors") | Remedy{"summary", "unset {}"};
  apsp::Request request{options.method, {}, options.sources, {}};
  if (!options.summary) request.rows = {type_of<double>, options.predecessors};
  if (options.grid) request.grid = apsp::step_of_size(*options.grid);
  if (options.grid && !request.grid) {
    throw wrong_usage("{} is no power of two, and no decimal of at most 15 digits and 18 places",
                      *options.grid) |
        Remedy{"grid", "change {}"};
  }
  if (!options.sources) return request;
  if (options.sources->empty())
    throw wrong_usage("there is no source") | Remedy{"sources", "name one in {}, or unset it"};
  std::vector<bool> is_listed(vertices);
  for (const int64_t source : *options.sources) {
    if (source < 0 || source >= vertices)
      throw wrong_usage("the vertices are 0-{}, and {} is none", vertices - 1, source) |
          Remedy{"sources", "correct {}"};
    if (is_listed[source])
      throw wrong_usage("vertex {} is listed twice", source) | Remedy{"sources", "correct {}"};
    is_listed[source] = true;
  }
  return request;
}

template <class T>
Tensor tensor_of(const JobContext& context, const std::vector<T>& values, Location location) {
  ResultArray result(context, type_of<T>, {{0, std::ssize(values)}}, location);
  result.write({{0, std::ssize(values)}}, values.data(), Location::host);
  return result.own();
}

/// As many rows as this rank computes. They are those very rows if the sources ascend, and then none is
/// moved.
Range own_rows_of(const World& world, const std::vector<apsp::Batch>& batches) {
  Range own;
  for (const apsp::Batch& batch : batches) {
    if (batch.owner < world.rank()) own = own.shifted(batch.rows.size());
    if (batch.owner == world.rank()) own.end += batch.rows.size();
  }
  return own;
}

template <class T>
void require_same_graph(World& world, const std::vector<T>& cells) {
  const std::string_view bytes(reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(T));
  require_same(world, "their graphs, though each must pass the whole",
               fmt::format("the checksum {:x}", std::hash<std::string_view>()(bytes)));
}

PathResult solve_for_caller(const JobContext& context, Graph graph, const PathOptions& options,
                            Location location) {
  const Range vertices{0, graph.vertices.size()};
  apsp::Solver solver(context, graph, request_of(options, vertices.size()));
  apsp::ResultRows& rows = solver.solve();
  const std::vector<int64_t>& sources = solver.task().sources;
  const Range own = options.summary
                        ? Partition(std::ssize(sources), context.world.size()).share(context.world.rank())
                        : own_rows_of(context.world, rows.batches());
  PathResult result;
  result.sources.assign(sources.begin() + own.begin, sources.begin() + own.end);
  if (!options.summary) {
    ResultArray distances(context, type_of<double>, {own, vertices}, location);
    ResultArray predecessors(context, type_of<int32_t>, {options.predecessors ? own : Range(), vertices},
                             location);
    for (const apsp::Batch& batch : rows.batches()) {
      if (batch.owner != context.world.rank()) continue;
      const apsp::HostRows found = rows.rows_of(batch.rows);
      distances.write({batch.rows, vertices}, found.lengths.bytes().address(), Location::host);
      if (options.predecessors)
        predecessors.write({batch.rows, vertices}, found.predecessors.bytes().address(), Location::host);
    }
    result.distances = distances.collect();
    if (options.predecessors) result.predecessors = predecessors.collect();
  }

  const std::vector<apsp::RowSummary> summaries = rows.summaries();
  apsp::total_over(solver.task(), summaries);  // refuses distances past float64
  const apsp::SummaryColumns columns({summaries.begin() + own.begin, summaries.begin() + own.end},
                                     solver.task().survey.step);
  result.reachable = tensor_of(context, columns.reachable, location);
  result.eccentricity = tensor_of(context, columns.eccentricity, location);
  result.distance_sum = tensor_of(context, columns.distance_sum, location);
  return result;
}

/// Collective. Every rank reads the whole.
template <class T>
std::vector<T> read_edge_column(Session& session, const View& view, const std::string& label, int64_t edges) {
  InputArray input = InputArray::whole_on_each_rank(session, view, label);
  if (input.description().shape != Shape{edges})
    throw bad_input("{}: the shape is {}, and there are {}", label, fmt::join(view.shape, " x "),
                    counted(edges, "edge"));
  if (std::is_integral_v<T> && !view.type.is_integer())
    throw bad_input("{}: vertices are integers, not {}", label, view.type.name());
  return read_values<T>(*widened(std::move(input.array), type_of<T>), {{0, edges}},
                        session.context().stream().threads());
}

template <class Weight>
EdgeList list_given_edges(Session& session, const Edges& edges, bool is_undirected) {
  const int64_t count = edges.from.shape.empty() ? 0 : edges.from.shape.front();
  const auto from = read_edge_column<int64_t>(session, edges.from, "from", count);
  const auto to = read_edge_column<int64_t>(session, edges.to, "to", count);
  const auto weights = edges.weights ? read_edge_column<Weight>(session, *edges.weights, "weights", count)
                                     : std::vector<Weight>(count, 1);
  EdgeList list{type_of<Weight>, {}};
  list.edges.reserve(is_undirected ? 2 * count : count);
  for (int64_t edge = 0; edge < count; ++edge) {
    for (const int64_t end : {from[edge], to[edge]}) {
      if (end < 0 || end >= edges.vertices)
        throw bad_input("edge {}: the vertices are 0-{}, and {} is none", edge, edges.vertices - 1, end);
    }
    if (is_missing(weights[edge])) throw bad_input("edge {}: the weight is missing", edge);
    if (!apsp::is_edge(weights[edge], true)) continue;
    list.edges.push_back({from[edge], to[edge], order_key(weights[edge])});
    if (is_undirected) list.edges.push_back({to[edge], from[edge], order_key(weights[edge])});
  }
  return list;
}

}  // namespace

PathResult shortest_paths(Context& context, const Input& matrix, const PathOptions& options) {
  Session& session = *Session::of(context);
  return session.call(describe_paths(options) + ", of a matrix", [&](const JobContext& job) {
    InputArray input = InputArray::whole_on_each_rank(session, matrix, "matrix");
    const int64_t vertices = input.rows();
    if (const Shape& shape = input.description().shape; shape != Shape{vertices, vertices})
      throw bad_input("the matrix has the shape {}, but that of a graph is square", fmt::join(shape, " x "));
    require_vertex_count(vertices);
    WeightMatrix weights{widened(std::move(input.array)), options.zero_edges};
    weights.reader =
        adjusted_matrix(std::move(weights.reader), {options.undirected, false, options.zero_edges});
    if (job.world.size() > 1) require_same_graph(job.world, apsp::sample_edges(weights));
    return solve_for_caller(job, {"matrix", "", Vertices(Range{0, vertices}), std::move(weights)}, options,
                            input.location);
  });
}

PathResult shortest_paths(Context& context, const Edges& edges, const PathOptions& options) {
  Session& session = *Session::of(context);
  const std::string request = fmt::format("{}, of {} vertices, weights {}", describe_paths(options),
                                          edges.vertices, edges.weights.has_value());
  return session.call(request, [&](const JobContext& job) {
    require_vertex_count(edges.vertices);
    const bool has_integers = !edges.weights || edges.weights->type.is_integer();
    EdgeList given = (has_integers ? list_given_edges<int64_t>
                                   : list_given_edges<double>)(session, edges, options.undirected);
    Graph graph =
        graph_of_edges("edges", Vertices(Range{0, edges.vertices}), std::move(given), job.stream().threads());
    if (job.world.size() > 1) require_same_graph(job.world, std::get<EdgeList>(graph.weights).edges);
    return solve_for_caller(job, std::move(graph), options, edges.from.location);
  });
}

}  // namespace rankwise
