#include "src/apsp/listed_graph.hpp"

#include "src/apsp/method_choice.hpp"
#include "src/apsp/step_choice.hpp"

namespace rankwise::apsp {

ListedGraph::ListedGraph(Session& session, Graph given, std::optional<double> grid)
    : context(session.has_started() ? session.context() : session.start(0)),
      graph(std::move(given)),
      list(edges_of(context, graph)),
      weights(weights_of(graph)),
      problem{graph.name, graph.vertices, *weights},
      survey(survey_edges(context, problem, list, step_of_grid(grid))) {}

std::string ListedGraph::describe(std::string_view method) const {
  return fmt::format("graph: {}, {} vertices, {}, weights in steps of {}\nmethod: {}, on the CPU\n",
                     graph.name, vertices(), counted(std::ssize(list.edges), "directed edge"),
                     survey.step.length(1), method);
}

}  // namespace rankwise::apsp
