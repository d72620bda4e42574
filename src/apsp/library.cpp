// rankwise/paths.hpp.
#include <fmt/ranges.h>

#include <set>

#include "comm/partition.hpp"
#include "rankwise/paths.hpp"
#include "src/apsp/answers.hpp"
#include "src/apsp/given_graph.hpp"
#include "src/apsp/nearest.hpp"
#include "src/apsp/pairs.hpp"
#include "src/apsp/solver.hpp"
#include "src/apsp/step_choice.hpp"
#include "src/core/checkpointer.hpp"
#include "src/core/library/result_writer.hpp"

namespace rankwise {
namespace {

std::string describe_paths(const PathOptions& options) {
  return fmt::format(
      "shortest_paths, method {}, undirected {}, zero_edges {}, summary {}, predecessors {}, grid {}, "
      "dtype {}, path {}, reverse {}, cutoff {}, pairs {}, histogram {}, targets {}, paths {}, sources {}",
      static_cast<int>(options.method), options.undirected, options.zero_edges, options.summary,
      options.predecessors, options.grid.value_or(0), options.dtype.name(),
      options.path.value_or(std::pair(-1, -1)), options.reverse, options.cutoff.value_or(HUGE_VAL),
      options.pairs, options.histogram, options.targets.value_or(std::vector<int64_t>()), options.paths,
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

std::optional<double> cutoff_of(const PathOptions& options) {
  if (options.cutoff && !(*options.cutoff >= 0))
    throw wrong_usage("a cutoff is 0 or more, not {}", *options.cutoff) | Remedy{"cutoff", "correct {}"};
  return options.cutoff;
}

apsp::Answer answer_of(const PathOptions& options) {
  using apsp::Answer;
  const bool has_paths = options.predecessors || options.path || !options.paths.empty();
  if (!options.pairs && !options.histogram)
    return has_paths ? Answer::paths : options.summary ? Answer::summaries : Answer::rows;
  const char* const own = options.pairs ? "pairs" : "histogram";
  if (has_paths || options.summary || (options.pairs && options.histogram))
    throw wrong_usage("two answers are asked for in place of the matrix") | Remedy{own, "unset {}"};
  if (options.checkpoint != nullptr)
    throw wrong_usage("a checkpoint holds rows or summaries alone") | Remedy{own, "leave it out, or {}"};
  return options.pairs ? Answer::pairs : Answer::histogram;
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
  request.answer = answer_of(options);
  request.cutoff = cutoff_of(options);
  if (request.answer >= apsp::Answer::rows && !has_routes)
    request.rows = {options.dtype, options.predecessors};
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
    const BoxSink into = results.open(datasets);

    const std::vector<Range> rounds = plan_rounds(rows.batches());
    Progress progress(context.logger, "writing");
    for (const Range& batch : rounds) {
      progress.update(&batch - rounds.data(), std::ssize(rounds));
      rows.offer_stop();
      if (!batch.empty()) {
        const apsp::RowBlocks found = rows.rows_of(batch, into.place_of(0, {batch, vertices}));
        results.write("distances", {batch, vertices}, found.lengths.bytes().address(), found.location);
        if (with_predecessors)
          results.write("predecessors", {batch, vertices}, found.predecessors.bytes().address(),
                        found.location);
      }
      results.end_round();
    }
  }

  void write_pairs(const apsp::PairLister& lister, const std::vector<apsp::Batch>& batches) const {
    std::vector<int64_t> starts{0};
    for (const apsp::RowSummary& row : rows.summaries()) starts.push_back(starts.back() + row.reachable);
    const auto pairs_of = [&](Range some) { return Box{{starts[some.begin], starts[some.end]}}; };
    results.open({{"pair_source", type_of<int64_t>, {starts.back()}, pairs_of(own)},
                  {"pair_target", type_of<int64_t>, {starts.back()}, pairs_of(own)},
                  {"pair_distance", type_of<double>, {starts.back()}, pairs_of(own)}});
    const std::vector<Range> rounds = plan_rounds(batches);
    Progress progress(context.logger, "writing");
    for (const Range& batch : rounds) {
      progress.update(&batch - rounds.data(), std::ssize(rounds));
      if (starts[batch.begin] < starts[batch.end]) {
        std::vector<int64_t> from;
        std::vector<int64_t> to;
        std::vector<double> lengths;
        for (const auto& [row, column, steps] : lister.pairs_of(batch)) {
          from.push_back(task.sources[row]);
          to.push_back(task.query.target_of(column));
          lengths.push_back(task.survey.step.length(steps));
        }
        results.write("pair_source", pairs_of(batch), from.data());
        results.write("pair_target", pairs_of(batch), to.data());
        results.write("pair_distance", pairs_of(batch), lengths.data());
      }
      results.end_round();
    }
  }

  /// The rows that this rank writes in each round, which may be none.
  std::vector<Range> plan_rounds(const std::vector<apsp::Batch>& batches) const {
    std::vector<Range> rounds;
    std::vector<size_t> counts(context.world.size());
    for (const apsp::Batch& batch : batches) {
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
  const JobContext context = session.start_by([&] {
    return apsp::estimate_core_seconds(graph, request.searches(graph.vertices.size()), options.method);
  });
  ResultWriter results(session, sink, options.pairs ? Location::host : given.location);
  request.rows.location = results.location();
  const std::unique_ptr<Checkpointer> checkpoint = Checkpointer::of(session, options.checkpoint);
  apsp::Solver solver(context, graph, request, checkpoint.get());
  session.announce_plan(solver.describe_plan());

  apsp::ResultRows& rows = solver.solve();
  const bool has_matrix = request.rows.lengths.has_value();
  std::optional<apsp::PairLister> lister;
  if (options.pairs)
    lister.emplace(context, solver.task(), solver.solution(), solver.solution().spare_bytes());
  const std::vector<apsp::Batch> batches = lister       ? lister->batches()
                                           : has_matrix ? rows.batches()
                                                        : std::vector<apsp::Batch>();
  const Range own = batches.empty() ? Partition(sources, context.world.size()).share(context.world.rank())
                                    : own_rows_of(context.world, batches);
  const PathWriter writer{context, solver.task(), rows, results, own};
  PathResult result;
  if (options.path) result.path = solver.routes().front();
  if (!options.paths.empty()) result.paths = solver.routes();
  if (options.histogram) result.histogram = apsp::count_pairs(context, solver.task(), solver.solution());
  // Text cannot be taken back once it is printed, so there all distances are checked before any is written.
  if (results.needs_order()) result.totals = writer.write_summaries();
  if (has_matrix) writer.write_matrix(options.dtype, options.predecessors);
  if (lister) writer.write_pairs(*lister, batches);
  if (!results.needs_order()) result.totals = writer.write_summaries();

  result.sources.assign(solver.task().sources.begin() + own.begin, solver.task().sources.begin() + own.end);
  result.step = solver.task().survey.step.length(1);
  result.distances = results.take("distances");
  result.predecessors = results.take("predecessors");
  result.pair_source = results.take("pair_source");
  result.pair_target = results.take("pair_target");
  result.pair_distance = results.take("pair_distance");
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
    apsp::Graph opened = apsp::open_graph(session, given, options).graph;
    const apsp::ListedGraph graph(session.start(0), std::move(opened));
    const std::vector<int32_t> targets = targets_of(options, graph.vertices());
    session.announce_plan(graph.describe("one search from all targets, on the CPU"));
    const auto phase = graph.context.during(Phase::compute);
    return apsp::find_nearest(graph, targets, options.grid, cutoff_of(options));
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
