#include "src/apsp/listed_graph.hpp"

#include "src/apsp/method_choice.hpp"
#include "src/apsp/step_choice.hpp"

namespace rankwise::apsp {

ListedGraph::ListedGraph(const JobContext& started, Graph given)
    : context(started), graph(std::move(given)), list(edges_of(context, graph)) {}

std::pair<SparseGraph, Survey> ListedGraph::in_steps(std::optional<double> grid) const {
  const std::unique_ptr<WeightSource> weights = weights_of(graph);
  const Problem problem{graph.name, graph.vertices, *weights};
  const Survey survey = survey_edges(context, problem, list, step_of_grid(grid));
  return {{problem, list, survey}, survey};
}

std::string ListedGraph::describe(std::string_view method) const {
  return fmt::format("graph: {}, {} vertices, {}\nmethod: {}\n", graph.name, vertices(),
                     counted(std::ssize(list.edges), "directed edge"), method);
}

}  // namespace rankwise::apsp
