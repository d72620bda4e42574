#include <nlohmann/json.hpp>

#include "src/cli/apsp_output.hpp"
#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/io/checkpoints/fingerprint.hpp"
#include "src/io/graphs/graph_sources.hpp"
#include "src/io/graphs/vertex_names.hpp"

namespace rankwise::cli {
namespace {

/// An option on the command line beats its rivals in an option file.
bool wants_path(const Arguments& arguments) {
  return arguments.one_of({"summary", "predecessors", "path"}) == "path" &&
         arguments.one_of({"sources", "path"}) == "path";
}

/// Without the options that name vertices.
PathOptions read_path_options(const Arguments& arguments) {
  if (arguments.operands().size() != 1)
    throw wrong_usage("apsp takes one graph, not {}; see --help", arguments.operands().size());
  const std::string wanted = arguments.one_of({"summary", "predecessors", "path"});
  if (wants_path(arguments) && io::split_list(*arguments.text("path")).size() != 2)
    throw arguments.unsuitable("path", "two vertices, as in FROM,TO");
  const auto method = arguments.choice<PathMethod>(
      "method",
      {{"auto", PathMethod::automatic}, {"dense", PathMethod::dense}, {"sparse", PathMethod::sparse}});
  const auto dtype = arguments.choice<ElementType>("dtype", {{"float64", type_of<double>},
                                                             {"float32", type_of<float>},
                                                             {"int64", type_of<int64_t>},
                                                             {"int32", type_of<int32_t>},
                                                             {"uint16", type_of<uint16_t>}});
  const auto grid = arguments.positive_number("grid");
  if (grid && !is_grid(*grid))
    throw arguments.unsuitable("grid", "a power of two, or a decimal of at most 15 digits and 18 places");
  return {.method = method.value_or(PathMethod::automatic),
          .summary = wanted == "summary",
          .predecessors = wanted == "predecessors",
          .grid = grid,
          .dtype = dtype.value_or(type_of<double>)};
}

void choose_vertices(const Invocation& invocation, const io::Vertices& vertices,
                     const io::ReadOptions& reading, PathOptions& options) {
  if (wants_path(invocation.arguments())) {
    const std::vector<std::string> ends = io::split_list(*invocation.arguments().text("path"));
    const int64_t from = io::require_vertex(vertices, ends.front(), "--path");
    options.path = {from, io::require_vertex(vertices, ends.back(), "--path")};
  } else if (const auto sources = invocation.arguments().text("sources")) {
    if (io::names_a_file(vertices, *sources)) invocation.input(*sources);
    options.sources = io::select_vertices(vertices, *sources, reading, invocation.logger());
  }
}

io::CheckpointFile::Identity identify(const io::ReadTeam& team, const io::Graph& graph,
                                      const PathOptions& options) {
  const std::string matrix = options.dtype.name() + (options.predecessors ? " with predecessors" : "");
  return {{"command", "apsp"},
          {"graph", io::fingerprint(team, graph)},
          {"grid", options.grid ? fmt::format("{}", *options.grid) : "none"},
          {"sources", options.path      ? io::fingerprint(std::array{options.path->first})
                      : options.sources ? io::fingerprint(*options.sources)
                                        : "all"},
          {"answer", options.path      ? fmt::format("path to position {}", options.path->second)
                     : options.summary ? "summary"
                                       : matrix}};
}

int64_t count_values(int64_t vertices, const PathOptions& options) {
  const int64_t sources = options.sources ? std::ssize(*options.sources) : vertices;
  return options.path ? 0 : options.summary ? 3 * sources : sources * vertices;
}

void run_apsp(Invocation& invocation) {
  PathOptions options = read_path_options(invocation.arguments());
  const io::GraphOptions reading_options = graph_options(invocation);
  const Logger& logger = invocation.logger();
  if ((options.summary || wants_path(invocation.arguments())) && options.dtype != type_of<double>)
    logger.warning("--dtype applies only to the matrix of distances");

  if (invocation.output().is_npy() &&
      (options.summary || options.predecessors || wants_path(invocation.arguments())))
    throw wrong_usage("a .npy file holds the matrix of distances alone; write another kind of file");

  const auto reading = invocation.world().timings().during(Phase::read);
  const io::Source source = invocation.input(invocation.arguments().operands().front());
  invocation.expect_heavy_work_on(source);
  io::Graph graph = io::read_graph(source, reading_options, logger);
  const int64_t vertices = graph.vertices.size();
  choose_vertices(invocation, graph.vertices, reading_options.reading, options);
  const int64_t values = count_values(vertices, options);
  if (!invocation.is_dry_run()) invocation.output().expect_values(values);
  if (io::CheckpointFile* const checkpoint = invocation.checkpoint()) {
    checkpoint->claim(identify(reading_options.reading.team, graph, options));
    options.checkpoint = checkpoint;
  }

  ApspOutput output(invocation, graph, options);
  PathResult found;
  const auto work = [&] {
    found = io::shortest_paths(invocation.context(), graph, invocation.threads(), options, &output);
  };
  const auto review = [&] {
    if (auto* const list = std::get_if<EdgeList>(&graph.weights)) *list = {};  // The job has its copy.
    const int64_t bytes_each = options.dtype.bytes + (options.predecessors ? int64_t{sizeof(int32_t)} : 0);
    invocation.output().expect_bytes(static_cast<double>(values) * static_cast<double>(bytes_each));
    return "";
  };
  if (!invocation.run_job(work, review)) return;
  if (options.path && found.path.vertices.empty()) {
    logger.notice(fmt::format("there is no path from {} to {}", graph.vertices.name(options.path->first),
                              graph.vertices.name(options.path->second)));
  }
  output.close(found);

  const PathResult::Totals& totals = found.totals;
  logger.notice(fmt::format(
      "{}, {} vertices, {} reachable pairs, {} {}, mean distance {}",
      graph.is_directed ? "directed" : "undirected", vertices, totals.pairs,
      options.sources || options.path ? "longest distance from the sources" : "diameter", totals.diameter,
      totals.pairs > 0 ? fmt::format("{:.6g}", totals.mean_distance()) : "none"));
  invocation.finish({{"vertices", vertices},
                     {"directed", graph.is_directed},
                     {"step", found.step},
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
          run_apsp,
          array_extensions};
}

}  // namespace rankwise::cli
