#include <queue>

#include "src/apsp/solver.hpp"
#include "src/apsp/sparse_plan.hpp"
#include "src/bench/dense_paths.hpp"
#include "src/io/graphs/graph.hpp"

namespace rankwise::apsp {
namespace {

constexpr int64_t checked_sources = 8;

/// Calls `join(a, b)` for each pair of neighbours among the first `vertices` of a lattice.
using Lattice = void (*)(int64_t vertices, const std::function<void(int64_t, int64_t)>& join);

void square_grid(int64_t vertices, const std::function<void(int64_t, int64_t)>& join) {
  const auto side = static_cast<int64_t>(std::ceil(std::sqrt(vertices)));
  for (int64_t vertex = 0; vertex < vertices; ++vertex) {
    if (vertex % side > 0) join(vertex - 1, vertex);
    if (vertex >= side) join(vertex - side, vertex);
  }
}

/// Four neighbours in three dimensions, as the cells of a tetrahedral mesh have.
void diamond_lattice(int64_t vertices, const std::function<void(int64_t, int64_t)>& join) {
  const auto side = static_cast<int64_t>(std::ceil(std::cbrt(vertices)));
  for (int64_t vertex = 0; vertex < vertices; ++vertex) {
    const auto [x, y, z] = std::array{vertex % side, vertex / side % side, vertex / side / side};
    if (x > 0) join(vertex - 1, vertex);
    if ((x + y + z) % 2 == 0 && y > 0) join(vertex - side, vertex);
    if ((x + y + z) % 2 == 0 && z > 0) join(vertex - side * side, vertex);
  }
}

Graph make_lattice(Lattice lattice, int32_t heaviest, CaseSettings settings) {
  EdgeList list{type_of<int64_t>, {}};
  lattice(settings.size, [&](int64_t low, int64_t high) {
    const int64_t weight = UniformIntegers{settings.seed, 1, heaviest}(std::ssize(list.edges));
    list.edges.insert(list.edges.end(), {{low, high, weight}, {high, low, weight}});
  });
  std::ranges::sort(list.edges, {}, [](const Edge& edge) { return std::pair(edge.from, edge.to); });
  return {"the generated graph", "", Vertices(Range{0, settings.size}), std::move(list)};
}

/// By Dijkstra's method, on the edges as they are given.
RowSummary plain_summary(const EdgeList& list, int64_t vertices, int64_t source) {
  std::vector<int64_t> distances(vertices, -1);
  std::priority_queue<std::pair<int64_t, int64_t>> offers;
  RowSummary summary;
  for (offers.emplace(0, source); !offers.empty();) {
    const auto [negated, vertex] = offers.top();
    offers.pop();
    if (distances[vertex] >= 0) continue;
    distances[vertex] = -negated;
    if (vertex != source) summary.merge({-negated, 1, -negated, -negated});
    for (auto edge = std::ranges::lower_bound(list.edges, vertex, {}, &Edge::from);
         edge != list.edges.end() && edge->from == vertex; ++edge)
      offers.emplace(negated - edge->weight, edge->to);
  }
  return summary;
}

class SparseTrial final : public Trial {
 public:
  SparseTrial(const JobContext& context, Graph graph, int share_of)
      : context_(context),
        share_of_(share_of),
        graph_(std::move(graph)),
        list_(*choose_method(context, graph_, graph_.vertices.size(), Method::sparse)) {
    if (!list_.weight_type.is_integer() ||
        std::ranges::any_of(list_.edges, [](const Edge& edge) { return edge.weight < 0; }))
      throw bad_input("{}: a benchmark needs weights that are whole and not negative", graph_.name);
  }

  void run() override {
    std::vector<int64_t> sources = graph_.vertices.all_positions();
    sources.resize(ceil_div(std::ssize(sources), share_of_));
    summaries_ = Solver(context_, graph_, {.method = Method::sparse, .sources = std::move(sources)})
                     .solve()
                     .summaries();
  }

  Figures sample() const override {
    return figures_of([&](int64_t source) { return summaries_.at(source); });
  }

  bool accepts(const Figures& figures) const override {
    return figures ==
           figures_of([&](int64_t source) { return plain_summary(list_, graph_.vertices.size(), source); });
  }

 private:
  Figures figures_of(const std::function<RowSummary(int64_t source)>& summary_of) const {
    const int64_t vertices = graph_.vertices.size();
    Figures figures;
    for (const Range some : Range{0, vertices}.pieces(ceil_div(vertices, checked_sources))) {
      const RowSummary summary = summary_of(some.end - 1);
      for (const int128 figure : {summary.sum, int128{summary.reachable}, int128{summary.farthest}})
        figures.push_back(static_cast<long double>(figure));
    }
    return figures;
  }

  JobContext context_;
  int share_of_;
  Graph graph_;
  const EdgeList& list_;
  std::vector<RowSummary> summaries_;
};

void write_edges(const Graph& graph, io::Output& output) {
  std::array<std::vector<int64_t>, 3> columns;
  for (const Edge& edge : std::get<EdgeList>(graph.weights).edges) {
    columns[0].push_back(edge.from);
    columns[1].push_back(edge.to);
    columns[2].push_back(edge.weight);
  }
  output.write_table(
      {{"source", "edge", columns[0]}, {"target", "edge", columns[1]}, {"weight", "edge", columns[2]}});
}

Case sparse_case(const std::string& name, const char* what, int64_t vertices, Lattice lattice,
                 int32_t heaviest) {
  const auto size_of = [](int64_t size) { return SparseSize{size, 4 * size, size}; };
  return {name,
          fmt::format("the summary of {} with {} vertices", what, vertices),
          vertices,
          Vertices::most,
          [=](int64_t size) { return size_of(size).core_seconds(); },
          [=](int64_t size) { return static_cast<double>(size_of(size).edges) * sizeof(Edge); },
          [=](const JobContext& context, int64_t size) {
            size_of(size).require_memory(context, type_of<uint32_t>);
            return size_of(size).describe(context);
          },
          [=](const JobContext& context, const CaseSettings& settings) {
            size_of(settings.size).require_memory(context, type_of<uint32_t>);
            return std::make_unique<SparseTrial>(context,
                                                 settings.graph != nullptr
                                                     ? io::read_graph(*settings.graph, {}, context.logger)
                                                     : make_lattice(lattice, heaviest, settings),
                                                 settings.share_of);
          },
          [=](const JobContext& /*context*/, const CaseSettings& settings, io::Output& output) {
            write_edges(make_lattice(lattice, heaviest, settings), output);
          },
          true};
}

}  // namespace

std::vector<Case> sparse_cases() {
  return {
      sparse_case("apsp-mesh", "an unweighted mesh in three dimensions", 62'032, diamond_lattice, 1),
      sparse_case("apsp-road", "a square grid, weights 1 to 1000,", int64_t{355} * 355, square_grid, 1000)};
}

}  // namespace rankwise::apsp
