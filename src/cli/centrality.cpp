#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/io/checkpoints/fingerprint.hpp"
#include "src/io/graphs/graph_sources.hpp"

namespace rankwise::cli {
namespace {

struct Centrality {
  std::string_view name;
  bool CentralityOptions::*is_wanted;
  std::vector<double> CentralityResult::*values;
};

constexpr std::array<Centrality, 3> centralities{
    {{"closeness", &CentralityOptions::closeness, &CentralityResult::closeness},
     {"harmonic", &CentralityOptions::harmonic, &CentralityResult::harmonic},
     {"betweenness", &CentralityOptions::betweenness, &CentralityResult::betweenness}}};

/// In the order of `--stats`.
std::vector<Centrality> read_centralities(const Arguments& arguments) {
  if (!arguments.has("stats")) return {centralities.begin(), centralities.end()};
  const auto refusal = [&] {
    return arguments.unsuitable("stats", "a list of closeness, harmonic and betweenness");
  };
  std::vector<Centrality> chosen;
  for (const std::string& name : io::split_list(arguments.text("stats").value())) {
    const auto* const found = std::ranges::find(centralities, name, &Centrality::name);
    if (found == centralities.end()) throw refusal();
    if (std::ranges::count(chosen, name, &Centrality::name) == 0) chosen.push_back(*found);
  }
  if (chosen.empty()) throw refusal();
  return chosen;
}

void run_centrality(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  io::Output& output = invocation.output();
  if (arguments.operands().size() != 1)
    throw wrong_usage("centrality takes one graph, not {}; see --help", arguments.operands().size());
  const std::vector<Centrality> chosen = read_centralities(arguments);
  CentralityOptions options{false, false, false, arguments.has("edges")};
  for (const Centrality& each : chosen) options.*each.is_wanted = true;
  options.grid = read_grid(arguments);
  if (options.edges && !output.is_hdf5())
    throw wrong_usage("--edges adds a second table, and so needs -o FILE.h5");

  const auto reading = invocation.world().timings().during(Phase::read);
  const io::GraphOptions reading_options = graph_options(invocation);
  const io::Graph graph =
      io::read_graph(invocation.input(arguments.operands().front()), reading_options, invocation.logger());
  options.undirected = !graph.is_directed;
  if (!invocation.is_dry_run()) output.expect_values(graph.vertices.size() * std::ssize(chosen));
  if (io::CheckpointFile* const checkpoint = invocation.checkpoint()) {
    std::vector<std::string_view> answer(options.edges ? 1 : 0, "edges");
    for (const Centrality& each : centralities) {
      if (options.*each.is_wanted) answer.push_back(each.name);
    }
    checkpoint->claim({{"command", "centrality"},
                       {"graph", io::fingerprint(reading_options.reading.team, graph)},
                       {"grid", options.grid ? fmt::to_string(*options.grid) : "none"},
                       {"answer", fmt::to_string(fmt::join(answer, ", "))}});
    options.checkpoint = checkpoint;
  }

  CentralityResult found;
  if (!invocation.run_job(
          [&] { found = io::centrality(invocation.context(), graph, invocation.threads(), options); },
          [] { return ""; }))
    return;
  if (found.is_weighted)
    invocation.logger().notice(
        "the weights were taken as lengths, so a heavier edge is a weaker tie; --unweighted leaves them out");
  const auto writing = invocation.world().timings().during(Phase::write);
  std::vector<io::SmallDataset> columns{{output.is_hdf5() ? "vertices" : "vertex", "vertices",
                                         graph.vertices.column(graph.vertices.all_positions())}};
  for (const Centrality& each : chosen)
    columns.push_back({std::string(each.name), "vertices", std::move(found.*each.values)});
  if (options.edges) {
    columns.push_back({"edge_source", "edge", graph.vertices.column(found.edge_source)});
    columns.push_back({"edge_target", "edge", graph.vertices.column(found.edge_target)});
    columns.push_back({"edge_betweenness", "edge", std::move(found.edge_betweenness)});
  }
  output.write_table(columns);
  invocation.finish(
      {{"vertices", graph.vertices.size()}, {"directed", graph.is_directed}, {"step", found.step}});
}

}  // namespace

Command centrality_command() {
  const OptionGroup own{"Centrality",
                        {{"stats", "LIST", "of closeness, harmonic and betweenness; by default all"},
                         {"edges", nullptr, "also the betweenness of each edge, in HDF5"},
                         {"grid", "STEP", "round weights up to multiples of STEP"}}};
  return {"centrality",
          "how central each vertex and edge is, by shortest paths",
          "GRAPH",
          "GRAPH is as for apsp. Its weights are lengths.\n",
          "mpirun -n 4 rankwise centrality streets.graphml --stats betweenness --edges -o busiest.h5",
          {own, options_for_graphs(), options_for_reading(), options_for_long_runs()},
          run_centrality};
}

}  // namespace rankwise::cli
