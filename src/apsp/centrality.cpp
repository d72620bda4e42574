// rankwise/centrality.hpp.
#include "rankwise/centrality.hpp"

#include "kernels/primitives/order_key.hpp"
#include "src/apsp/exact_lengths.hpp"
#include "src/apsp/given_graph.hpp"
#include "src/apsp/listed_graph.hpp"
#include "src/apsp/method_choice.hpp"
#include "src/apsp/source_sums.hpp"

namespace rankwise::apsp {
namespace {

/// Returns whether any weighs other than 1.
bool check_weights(const Graph& graph, const EdgeList& list, const CentralityOptions& options) {
  bool is_weighted = false;
  for (const Edge& edge : list.edges) {
    const double weight = list.weight_type.is_integer() ? static_cast<double>(edge.weight)
                                                        : from_order_key<double>(edge.weight);
    const bool is_loop = edge.from == edge.to;
    is_weighted = is_weighted || (weight != 1 && !is_loop);
    if (weight > 0 || (weight == 0 && (is_loop || !(options.betweenness || options.edges)))) continue;
    throw bad_input("{}: the edge from {} to {} weighs {}, and {}", graph.name,
                    graph.vertices.name(edge.from), graph.vertices.name(edge.to), weight,
                    weight < 0
                        ? "a centrality takes no negative lengths"
                        : "betweenness cannot count paths along lengths of 0; lengthen it, or join its ends");
  }
  return is_weighted;
}

void add_vertices(CentralityResult& result, const CentralityTask& task, const std::vector<double>& sums) {
  const auto others = static_cast<double>(task.out().vertices() - 1);
  for (int64_t first = 0; first < task.first_edge_tally(); first += tallies_per_vertex) {
    const double* const own = &sums[first];
    const double reaching = own[reaching_tally];
    if (task.options.closeness)
      result.closeness.push_back(
          own[length_tally] > 0 ? reaching / own[length_tally] * (reaching / others) / result.step : 0);
    if (task.options.harmonic) result.harmonic.push_back(own[inverse_tally] / result.step);
    if (task.options.betweenness)
      result.betweenness.push_back(others > 1 ? own[through_tally] / (others * (others - 1)) : 0);
  }
}

void add_edges(CentralityResult& result, const EdgeList& list, const CentralityTask& task,
               std::span<const double> through) {
  const EdgeLists& out = task.out();
  const auto paths_along = [&](int64_t from, int64_t to) {
    const auto end = out.targets.begin() + out.starts[from + 1];
    const auto edge = std::lower_bound(out.targets.begin() + out.starts[from], end, to);
    return edge != end && *edge == to ? through[edge - out.targets.begin()] : 0;
  };
  const double pairs = static_cast<double>(out.vertices()) * static_cast<double>(out.vertices() - 1);
  for (const auto& [from, to, weight] : list.edges) {
    if (from == to || (task.options.undirected && to < from)) continue;
    result.edge_source.push_back(from);
    result.edge_target.push_back(to);
    result.edge_betweenness.push_back(
        (paths_along(from, to) + (task.options.undirected ? paths_along(to, from) : 0)) / pairs);
  }
}

double core_seconds(const Graph& graph) {
  constexpr double seconds_per_visit = 1e-8;
  const SparseSize size = size_up(graph, graph.vertices.size());
  return seconds_per_visit * static_cast<double>(size.sources) *
         static_cast<double>(size.vertices + size.edges);
}

template <class Given>
CentralityResult find_centrality(Session& session, const Given& given, const CentralityOptions& options) {
  if (!options.closeness && !options.harmonic && !options.betweenness && !options.edges)
    throw wrong_usage("no centrality is asked for");
  auto opened =
      open_graph(session, given, {.undirected = options.undirected, .zero_edges = options.zero_edges}).graph;
  const JobContext started = session.start_by([&] { return core_seconds(opened); });
  const ListedGraph graph(started, std::move(opened));
  const std::unique_ptr<Checkpointer> checkpoint = Checkpointer::of(session, options.checkpoint);
  CentralityResult result;
  result.is_weighted = check_weights(graph.graph, graph.list, options);
  ExactLengths lengths;
  if (options.grid) {
    const auto [rounded, survey] = graph.in_steps(options.grid);
    lengths = {{rounded.out.weights.begin(), rounded.out.weights.end()}, survey.step.length(1)};
  } else {
    lengths = ExactLengths::of(graph.graph, graph.list);
  }
  result.step = lengths.step;
  session.announce_plan(graph.describe("a search from each vertex"));
  const CentralityTask task(options, graph.list, graph.vertices(), std::move(lengths.steps),
                            graph.context.stream().threads());
  const std::vector<double> sums = sum_over_sources(graph.context, task, checkpoint.get());
  add_vertices(result, task, sums);
  if (options.edges) add_edges(result, graph.list, task, std::span(sums).subspan(task.first_edge_tally()));
  return result;
}

template <class Given>
CentralityResult call_centrality(Context& context, const Given& graph, const CentralityOptions& options,
                                 const char* form) {
  Session& session = *Session::of(context);
  return session.call(
      fmt::format("centrality of {}, closeness {}, harmonic {}, betweenness {}, edges {}, undirected {}, "
                  "zero_edges {}, grid {}",
                  form, options.closeness, options.harmonic, options.betweenness, options.edges,
                  options.undirected, options.zero_edges, options.grid.value_or(0)),
      [&] { return find_centrality(session, graph, options); });
}

}  // namespace
}  // namespace rankwise::apsp

namespace rankwise {

CentralityResult centrality(Context& context, const Input& matrix, const CentralityOptions& options) {
  return apsp::call_centrality(context, matrix, options, "a matrix");
}

CentralityResult centrality(Context& context, const Edges& edges, const CentralityOptions& options) {
  return apsp::call_centrality(context, edges, options, "edges");
}

}  // namespace rankwise
