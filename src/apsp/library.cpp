// rankwise/paths.hpp.
#include <fmt/ranges.h>

#include <set>

#include "comm/partition.hpp"
#include "rankwise/paths.hpp"
#include "src/apsp/answers.hpp"
#include "src/apsp/given_graph.hpp"
#include "src/apsp/nearest.hpp"
#include "src/apsp/solver.hpp"
#include "src/apsp/step_choice.hpp"
#include "src/core/checkpointer.hpp"
#include "src/core/library/result_writer.hpp"

namespace rankwise {
namespace {

std::string describe_paths(const PathOptions& options) {
  return fmt::format(
      "shortest_paths, method {}, undirected {}, zero_edges {}, summary {}, predecessors {}, grid {}, dtype "
      "{}, "
      "path {}, reverse {}, targets {}, paths {}, sources {}",
      static_cast<int>(options.method), options.undirected, options.zero_edges, options.summary,
      options.predecessors, options.grid.value_or(0), options.dtype.name(),
      options.path.value_or(std::pair(-1, -1)), options.reverse,
      options.targets.value_or(std::vector<int64_t>()), options.paths,
      options.sources ? fmt::format("[{}]", fmt::join(*options.sources, " ")) : "all");
}

void require_vertices(const std::vector<int64_t>& listed, int64_t vertices, const char* option) {
  for (const int64_t vertex : listed) {
    if (vertex < 0 || vertex >= vertices)
      throw wrong_usage("the vertices are 0-{}, and {} is none", vertices - 1, vertex) |
          Remedy{option, "correct {}"};
  }
}

std::vector<int32_t> targets_of(const PathOptions& options, int64_t vertices) {
  if (!options.targets || options.targets->empty())
    throw wrong_usage("there is no target") | Remedy{"targets", "name one in {}"};
  require_vertices(*options.targets, vertices, "targets");
  return {options.targets->begin(), options.targets->end()};
}

apsp::Request request_of(const PathOptions& options, int64_t vertices) {
  if (options.summary && options.predecessors)
    throw wrong_usage("a summary has no matrix of predecessors") | Remedy{"summary", "unset {}"};
  const bool has_routes = options.path || !options.paths.empty();
  const char* const of_routes = options.path ? "path" : "paths";
  if (has_routes && (options.sources || options.targets || options.predecessors ||
                     (options.path && !options.paths.empty())))
    throw wrong_usage("a path has its own ends, and no matrix") | Remedy{of_routes, "unset {}"};
  if (options.targets && options.predecessors)
    throw wrong_usage("predecessors lead through all vertices") | Remedy{"targets", "unset {}"};
  if (std::ranges::count(apsp::OutputTypes::members, options.dtype) == 0)
    throw wrong_usage("distances cannot be {}", options.dtype.name()) | Remedy{"dtype", "use {}", "float64"};
  if (options.sources && options.sources->empty())
    throw wrong_usage("there is no source") | Remedy{"sources", "name one in {}, or unset it"};
  if (options.sources) require_vertices(*options.sources, vertices, "sources");

  apsp::Request request{
      options.method, {}, options.sources, {}, options.path ? std::vector{*options.path} : options.paths};
  if (options.targets) request.targets = targets_of(options, vertices);
  std::set<int64_t> starts;
  for (const auto& [from, to] : request.routes) {
    require_vertices({from, to}, vertices, of_routes);
    starts.insert(from);
  }
  if (has_routes) request.sources.emplace(starts.begin(), starts.end());
  if (!options.summary && !has_routes) request.rows = {options.dtype, options.predecessors};
  request.grid = apsp::step_of_grid(options.grid);
  return request;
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

/// Takes the rows of a solution to the result. Its functions are collective.
struct PathWriter {
  JobContext context;
  const apsp::Task& task;
  apsp::ResultRows& rows;
  ResultWriter& results;
  Range own;

  int64_t sources() const { return std::ssize(task.sources); }

  apsp::Totals write_summaries() const {
    const std::vector<apsp::RowSummary> summaries = rows.summaries();
    const apsp::Totals totals = apsp::total_over(task, summaries);
    results.open({{"reachable", type_of<int64_t>, {sources()}, {own}},
                  {"eccentricity", type_of<double>, {sources()}, {own}},
                  {"distance_sum", type_of<double>, {sources()}, {own}}});
    const apsp::SummaryColumns columns({summaries.data() + own.begin, summaries.data() + own.end},
                                       task.survey.step);
    results.write("reachable", {own}, columns.reachable.data());
    results.write("eccentricity", {own}, columns.eccentricity.data());
    results.write("distance_sum", {own}, columns.distance_sum.data());
    results.end_round();
    return totals;
  }

  void write_matrix(ElementType type, bool with_predecessors) const {
    const Range vertices{0, task.columns()};
    std::vector<ResultWriter::Dataset> datasets{
        {"distances", type, {sources(), vertices.end}, {own, vertices}}};
    apsp::OutputTypes::visit(type, [&]<class T>(T) {
      if constexpr (std::is_integral_v<T>) datasets.front().missing = apsp::no_path<T>;
    });
    if (with_predecessors)
      datasets.push_back({"predecessors",
                          type_of<int32_t>,
                          {sources(), vertices.end},
                          {own, vertices},
                          apsp::no_predecessor});
    results.open(datasets);

    const std::vector<Range> rounds = plan_rounds();
    Progress progress(context.logger, "writing");
    for (const Range& batch : rounds) {
      progress.update(&batch - rounds.data(), std::ssize(rounds));
      rows.offer_stop();
      if (!batch.empty()) {
        const apsp::RowBlocks found = rows.rows_of(batch);
        results.write("distances", {batch, vertices}, found.lengths.bytes().address(), found.location);
        if (with_predecessors)
          results.write("predecessors", {batch, vertices}, found.predecessors.bytes().address(),
                        found.location);
      }
      results.end_round();
    }
  }

  /// The rows that this rank writes in each round, which may be none.
  std::vector<Range> plan_rounds() const {
    std::vector<Range> rounds;
    std::vector<size_t> counts(context.world.size());
    for (const apsp::Batch& batch : rows.batches()) {
      ++counts[batch.owner];
      const bool is_own = batch.owner == context.world.rank();
      if (is_own || results.needs_order()) rounds.push_back(is_own ? batch.rows : Range());
    }
    rounds.resize(std::max(rounds.size(), std::ranges::max(counts)));
    return rounds;
  }
};

PathResult solve_for_caller(Session& session, apsp::GivenGraph given, const PathOptions& options,
                            Sink* sink) {
  apsp::Graph& graph = given.graph;
  apsp::Request request = request_of(options, graph.vertices.size());
  const int64_t sources = request.sources ? std::ssize(*request.sources) : graph.vertices.size();
  const JobContext context = session.has_started()
                                 ? session.context()
                                 : session.start(apsp::estimate_core_seconds(graph, sources, options.method));
  ResultWriter results(session, sink, given.location);
  request.rows.location = results.location();
  const std::unique_ptr<Checkpointer> checkpoint = Checkpointer::of(session, options.checkpoint);
  apsp::Solver solver(context, graph, request, checkpoint.get());
  session.announce_plan(solver.describe_plan());

  apsp::ResultRows& rows = solver.solve();
  const bool has_matrix = request.rows.lengths.has_value();
  const Range own = has_matrix ? own_rows_of(context.world, rows.batches())
                               : Partition(sources, context.world.size()).share(context.world.rank());
  const PathWriter writer{context, solver.task(), rows, results, own};
  PathResult result;
  if (options.path) result.path = solver.routes().front();
  if (!options.paths.empty()) result.paths = solver.routes();
  // Text cannot be taken back once it is printed, so there all distances are checked before any is written.
  if (results.needs_order()) result.totals = writer.write_summaries();
  if (has_matrix) writer.write_matrix(options.dtype, options.predecessors);
  if (!results.needs_order()) result.totals = writer.write_summaries();

  result.sources.assign(solver.task().sources.begin() + own.begin, solver.task().sources.begin() + own.end);
  result.step = solver.task().survey.step.length(1);
  result.distances = results.take("distances");
  result.predecessors = results.take("predecessors");
  result.reachable = results.take("reachable");
  result.eccentricity = results.take("eccentricity");
  result.distance_sum = results.take("distance_sum");
  return result;
}

template <class Given>
NearestResult nearest_for_caller(Context& context, const Given& given, const PathOptions& options,
                                 const char* form) {
  Session& session = *Session::of(context);
  return session.call(fmt::format("nearest_targets of {}, as {}", form, describe_paths(options)), [&] {
    const apsp::ListedGraph graph(session, apsp::open_graph(session, given, options).graph);
    const std::vector<int32_t> targets = targets_of(options, graph.vertices());
    session.announce_plan(graph.describe("one search from all targets"));
    const auto phase = graph.context.during(Phase::compute);
    return apsp::find_nearest(graph, targets, options.grid);
  });
}

}  // namespace

bool is_grid(double step) { return apsp::step_of_size(step).has_value(); }

PathResult shortest_paths(Context& context, const Input& matrix, const PathOptions& options, Sink* sink) {
  Session& session = *Session::of(context);
  return session.call(describe_paths(options) + ", of a matrix", [&] {
    return solve_for_caller(session, apsp::open_graph(session, matrix, options), options, sink);
  });
}

PathResult shortest_paths(Context& context, const Edges& edges, const PathOptions& options, Sink* sink) {
  Session& session = *Session::of(context);
  return session.call(describe_paths(options) + ", of edges", [&] {
    return solve_for_caller(session, apsp::open_graph(session, edges, options), options, sink);
  });
}

NearestResult nearest_targets(Context& context, const Input& matrix, const PathOptions& options) {
  return nearest_for_caller(context, matrix, options, "a matrix");
}

NearestResult nearest_targets(Context& context, const Edges& edges, const PathOptions& options) {
  return nearest_for_caller(context, edges, options, "edges");
}

}  // namespace rankwise
