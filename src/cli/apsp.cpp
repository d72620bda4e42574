#include <nlohmann/json.hpp>

#include "src/apsp/answers.hpp"
#include "src/apsp/solver.hpp"
#include "src/apsp/step_choice.hpp"
#include "src/cli/apsp_output.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/io/checkpoints/fingerprint.hpp"
#include "src/io/graphs/vertex_names.hpp"

namespace rankwise::cli {
namespace {

struct Request {
  apsp::Method method = apsp::Method::automatic;
  io::GraphOptions graph;
  std::optional<apsp::Step> grid;
  std::optional<std::string> sources;
  std::vector<std::string> path;  ///< Empty, or its two ends.
  bool summary = false;
  bool predecessors = false;
  ElementType type;

  bool writes_matrix() const { return !summary && path.empty(); }
  apsp::RowOutputs wanted() const {
    return {writes_matrix() ? std::optional(type) : std::nullopt, predecessors};
  }
};

Request read_request(const Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  if (arguments.operands().size() != 1)
    throw wrong_usage("apsp takes one graph, not {}; see --help", arguments.operands().size());
  const std::string wanted = arguments.one_of({"summary", "predecessors", "path"});
  const bool wants_path = wanted == "path" && arguments.one_of({"sources", "path"}) == "path";

  Request request;
  request.method = arguments
                       .choice<apsp::Method>("method", {{"auto", apsp::Method::automatic},
                                                        {"dense", apsp::Method::dense},
                                                        {"sparse", apsp::Method::sparse}})
                       .value_or(apsp::Method::automatic);
  request.graph = graph_options(invocation);
  if (const auto size = arguments.positive_number("grid")) {
    request.grid = apsp::step_of_size(*size);
    if (!request.grid)
      throw arguments.unsuitable("grid", "a power of two, or a decimal of at most 15 digits and 18 places");
  }
  request.sources = arguments.text("sources");
  if (wants_path) {
    request.path = io::split_list(*arguments.text("path"));
    if (request.path.size() != 2) throw arguments.unsuitable("path", "two vertices, as in FROM,TO");
  }
  request.summary = wanted == "summary";
  request.predecessors = wanted == "predecessors";
  request.type = arguments
                     .choice<ElementType>("dtype", {{"float64", type_of<double>},
                                                    {"float32", type_of<float>},
                                                    {"int64", type_of<int64_t>},
                                                    {"int32", type_of<int32_t>},
                                                    {"uint16", type_of<uint16_t>}})
                     .value_or(type_of<double>);
  return request;
}

/// None stands for all, which are not listed before the matrix is known to fit.
std::optional<std::vector<int64_t>> choose_sources(const Invocation& invocation, const Request& request,
                                                   const Vertices& vertices) {
  if (!request.path.empty()) return std::vector{io::require_vertex(vertices, request.path.front(), "--path")};
  if (!request.sources) return std::nullopt;
  if (io::names_a_file(vertices, *request.sources)) invocation.input(*request.sources);
  return io::select_vertices(vertices, *request.sources, request.graph.reading, invocation.logger());
}

Checkpoint::Identity identify(const JobContext& context, const Request& request, const Graph& graph,
                              const std::optional<std::vector<int64_t>>& sources, int64_t path_end) {
  const std::string matrix = request.type.name() + (request.predecessors ? " with predecessors" : "");
  return {{"command", "apsp"},
          {"graph", io::fingerprint(context, graph)},
          {"grid", request.grid ? fmt::format("{}", request.grid->length(1)) : "none"},
          {"sources", sources ? io::fingerprint(*sources) : "all"},
          {"answer", request.writes_matrix() ? matrix
                     : request.summary       ? "summary"
                                             : fmt::format("path to position {}", path_end)}};
}

/// Text cannot be taken back once it is printed, so there all distances are checked before any is written.
apsp::Totals write_answers(const ApspOutput& job, const Request& request, apsp::ResultRows& rows) {
  constexpr double shortest_csv_line = 6;
  if (request.writes_matrix() && job.output.is_hdf5()) {
    job.write_matrix(rows, request.type, request.predecessors);
    return apsp::total_over(job.task, rows.summaries());
  }
  const std::vector<apsp::RowSummary> summaries = rows.summaries();
  const apsp::Totals totals = apsp::total_over(job.task, summaries);
  if (request.writes_matrix()) {
    job.output.expect_text(shortest_csv_line * static_cast<double>(totals.pairs));
    job.context.world.agree();
    job.write_matrix(rows, request.type, request.predecessors);
  } else if (request.summary) {
    job.write_summary(summaries);
  }
  return totals;
}

void run_apsp(Invocation& invocation) {
  const Request request = read_request(invocation);
  const Logger& logger = invocation.logger();
  const bool writes_matrix = request.writes_matrix();
  if (!writes_matrix && request.type != type_of<double>)
    logger.warning("--dtype applies only to the matrix of distances");

  const auto reading = invocation.world().timings().during(Phase::read);
  const io::Source source = invocation.input(invocation.arguments().operands().front());
  invocation.expect_heavy_work_on(source);
  Graph graph = io::read_graph(source, request.graph, logger);
  const int64_t vertices = graph.vertices.size();
  const auto chosen = choose_sources(invocation, request, graph.vertices);
  const int64_t path_end =
      request.path.empty() ? 0 : io::require_vertex(graph.vertices, request.path.back(), "--path");
  const int64_t source_count = chosen ? std::ssize(*chosen) : vertices;
  const int64_t values = writes_matrix ? source_count * vertices : request.summary ? 3 * source_count : 0;
  if (!invocation.is_dry_run()) invocation.output().expect_values(values);

  const auto computing = invocation.world().timings().during(Phase::compute);
  Checkpoint* const checkpoint = invocation.checkpoint();
  const JobContext context =
      invocation.start(apsp::estimate_core_seconds(graph, source_count, request.method));
  if (checkpoint != nullptr) checkpoint->claim(identify(context, request, graph, chosen, path_end));
  apsp::Solver solver(context, graph,
                      {request.method, request.grid, chosen, request.wanted(), !request.path.empty()},
                      checkpoint);
  const int64_t bytes_each = request.type.bytes + (request.predecessors ? int64_t{sizeof(int32_t)} : 0);
  invocation.output().expect_bytes(static_cast<double>(values) * static_cast<double>(bytes_each));
  context.world.agree();
  if (invocation.is_dry_run()) return invocation.finish_dry_run(solver.describe_plan());

  const ApspOutput output{context, solver.task(), graph.units, invocation.output()};
  const apsp::Totals totals = write_answers(output, request, solver.solve());
  if (!request.path.empty()) output.write_path(solver.route_to(path_end), path_end);

  logger.notice(fmt::format("{}, {} vertices, {} reachable pairs, {} {}, mean distance {}",
                            graph.is_directed ? "directed" : "undirected", vertices, totals.pairs,
                            chosen ? "longest distance from the sources" : "diameter", totals.diameter,
                            totals.pairs > 0 ? fmt::format("{:.6g}", totals.mean_distance()) : "none"));
  invocation.finish({{"vertices", vertices},
                     {"directed", graph.is_directed},
                     {"step", solver.task().survey.step.length(1)},
                     {"pairs", totals.pairs},
                     {"distance_sum", totals.distance_sum},
                     {"diameter", totals.diameter},
                     {"mean_distance", totals.mean_distance()}});
}

}  // namespace

Command apsp_command() {
  const OptionGroup own{
      "Shortest paths",
      {
          {"grid", "STEP", "round weights up to multiples of STEP"},
          {"sources", "LIST", "start only from these: vertices, ranges such as 1-50, or a file"},
          {"summary", nullptr, "write totals for each source in place of the matrix"},
          {"predecessors", nullptr, "also write the vertex before the last on each path"},
          {"path", "FROM,TO", "write one shortest path in place of the matrix"},
          {"method", "NAME", "dense, sparse, or auto (default) for the one that should be faster"},
          {"dtype", "TYPE", "of the matrix: float64 (default), float32, int64, int32 or uint16"},
      }};
  return {"apsp",
          "shortest paths between all pairs of vertices",
          "GRAPH",
          "GRAPH is an edge list, a square matrix, or a Matrix Market, DIMACS, METIS or GraphML file.\n"
          "FILE:SELECTION picks a dataset, the weight, or the columns of source, target and weight.\n",
          "mpirun -n 4 rankwise apsp roads.gr -o distances.h5",
          {own, options_for_graphs(), options_for_reading(), options_for_long_runs()},
          run_apsp};
}

}  // namespace rankwise::cli
