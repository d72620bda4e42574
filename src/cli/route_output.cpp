#include "src/cli/route_output.hpp"

namespace rankwise::cli {

void write_paths(io::Output& output, const io::Graph& graph, const std::vector<PathResult::Path>& paths) {
  std::vector<int64_t> offsets{0};
  std::vector<int64_t> routes;
  std::vector<int64_t> vertices;
  std::vector<double> distances;
  for (const PathResult::Path& path : paths) {
    vertices.insert(vertices.end(), path.vertices.begin(), path.vertices.end());
    distances.insert(distances.end(), path.distances.begin(), path.distances.end());
    routes.resize(vertices.size(), std::ssize(offsets) - 1);
    offsets.push_back(std::ssize(vertices));
  }
  output.write_table({output.is_hdf5() ? io::SmallDataset{"offsets", "offset", offsets}
                                       : io::SmallDataset{"route", "hop", routes},
                      {"vertex", "hop", graph.vertices.column(vertices)},
                      {"distance", "hop", distances, {{"units", graph.units}}}});
}

void write_nearest(Invocation& invocation, const io::Graph& graph, const std::vector<int64_t>& targets,
                   const NearestResult& found) {
  const auto phase = invocation.world().timings().during(Phase::write);
  const io::Vertices& vertices = graph.vertices;
  const Attributes units{{"units", graph.units}};
  if (invocation.output().is_hdf5()) {
    return invocation.output().write_table(
        {{"vertices", "vertices", vertices.column(vertices.all_positions())},
         {"targets", "targets", vertices.column(targets)},
         {"nearest", "vertices", found.nearest},
         {"distance", "vertices", found.distance, units}});
  }
  std::vector<int64_t> reaching;
  std::vector<int64_t> nearest;
  std::vector<double> distances;
  for (int64_t vertex = 0; vertex < vertices.size(); ++vertex) {
    if (found.nearest[vertex] < 0) continue;
    reaching.push_back(vertex);
    nearest.push_back(targets[found.nearest[vertex]]);
    distances.push_back(found.distance[vertex]);
  }
  invocation.output().write_table({{"vertex", "vertices", vertices.column(reaching)},
                                   {"nearest", "vertices", vertices.column(nearest)},
                                   {"distance", "vertices", distances}});
}

}  // namespace rankwise::cli
