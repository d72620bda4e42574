#include "src/apsp/routes.hpp"

#include <algorithm>

#include "src/apsp/answers.hpp"

namespace rankwise::apsp {

PredecessorTracer::PredecessorTracer(const JobContext& context, const Adjacency& edges, int64_t most_rows,
                                     int64_t vertices, Location wanted)
    : context_(context),
      edges_(edges),
      staging_(context, type_of<int32_t>, most_rows, vertices, wanted),
      scratch_(context.device, most_rows * vertices * search_cells_per_vertex) {}

Block PredecessorTracer::trace(const DistanceRows& rows) const {
  const auto phase = context_.during(Phase::compute);
  trace_predecessors(context_.stream(), rows, edges_, staging_.on_device(rows.entries.rows()).as<int32_t>(),
                     scratch_.span());
  return staging_.deliver(rows.entries.rows());
}

Route find_route(const JobContext& context, const Task& task, Solution& solution, int64_t to) {
  const Adjacency edges = solution.edges();
  Route route;
  if (solution.batches(1).front().owner == context.world.rank()) {
    const DistanceRows row = solution.rows_of({0, 1});
    const RowDecoder decoder(context, task.survey.step, type_of<double>, 1, row.vertices);
    const PredecessorTracer tracer(context, edges, 1, row.vertices);
    const double* lengths = decoder.decode(row).as<const double>().address();
    const int32_t* before = tracer.trace(row).as<const int32_t>().address();
    for (int64_t vertex = to; vertex != no_predecessor && !std::isinf(lengths[to]); vertex = before[vertex]) {
      route.vertices.push_back(vertex);
      route.distances.push_back(lengths[vertex]);
    }
    std::ranges::reverse(route.vertices);
    std::ranges::reverse(route.distances);
  }
  route.vertices = context.world.all_gather_joined(route.vertices);
  route.distances = context.world.all_gather_joined(route.distances);
  return route;
}

}  // namespace rankwise::apsp
