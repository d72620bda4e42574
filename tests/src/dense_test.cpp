#include "src/apsp/dense.hpp"

#include <random>

#include "src/apsp/answers.hpp"
#include "tests/support/late_transport.hpp"
#include "tests/support/machines.hpp"

namespace rankwise::apsp {
namespace {

using testing::world;

constexpr int64_t far = std::numeric_limits<int64_t>::max();

struct Recipe {
  int64_t vertices;
  int64_t heaviest;
  int64_t edges_per_vertex;
  int64_t heights = 0;  ///< Adding height[from] - height[to] makes weights negative, and no cycle.
};

io::Graph random_graph(const Recipe& recipe) {
  std::mt19937_64 random(recipe.vertices);
  std::vector<int64_t> height(recipe.vertices);
  for (int64_t& each : height) each = static_cast<int64_t>(random() % (recipe.heights + 1));
  io::EdgeList list{type_of<int64_t>, {}};
  for (int64_t from = 0; from < recipe.vertices; ++from) {
    for (int64_t to = 0; to < recipe.vertices; ++to) {
      if (static_cast<int64_t>(random() % recipe.vertices) >= recipe.edges_per_vertex) continue;
      list.edges.push_back(
          {from, to, static_cast<int64_t>(random() % (recipe.heaviest + 1)) + height[from] - height[to]});
    }
  }
  return {"random", "", io::Vertices(Range{0, recipe.vertices}), std::move(list)};
}

std::vector<int64_t> bellman_ford(const io::Graph& graph, int64_t source) {
  std::vector<int64_t> distances(graph.vertices.size(), far);
  distances[source] = 0;
  for (bool changed = true; std::exchange(changed, false);) {
    for (const Edge& edge : std::get<io::EdgeList>(graph.weights).edges) {
      if (distances[edge.from] == far || distances[edge.from] + edge.weight >= distances[edge.to]) continue;
      distances[edge.to] = distances[edge.from] + edge.weight;
      changed = true;
    }
  }
  return distances;
}

class DenseOnRanks : public testing::MachineTest {
 protected:
  /// Checks every distance of this rank, and returns how many bits they were computed in.
  static int64_t check(const Context& context, const io::Graph& graph, std::optional<int64_t> panel_rows) {
    const auto weights = weights_of(graph);
    const Problem problem{graph.name, graph.vertices, *weights};
    const Distances distances =
        solve_dense(context, problem, survey_graph(context, problem, std::nullopt), panel_rows);
    const RowDecoder decoder(context, distances, type_of<int64_t>, 1);
    int64_t wrong_rows = 0;
    for (const Range row : distances.own_sources.pieces(1)) {
      const std::vector<int64_t> expected = bellman_ford(graph, row.begin);
      if (!std::equal(expected.begin(), expected.end(), decoder.decode(row).as<const int64_t>().address()))
        ++wrong_rows;
    }
    EXPECT_EQ(wrong_rows, 0) << graph.vertices.size() << " vertices";
    return 8 * distances.plan.type.bytes;
  }

  static int64_t bits_for(int64_t vertices, std::vector<Edge> edges) {
    return check(
        context(),
        {"listed", "", io::Vertices(Range{0, vertices}), io::EdgeList{type_of<int64_t>, std::move(edges)}},
        {});
  }
};

TEST_P(DenseOnRanks, SizesThatAreNoMultipleOfTheTile) {
  for (const int64_t vertices : {1, 2, 63, 64, 65, 127, 129, 257, 333})
    check(context(), random_graph({vertices, 9, 2}), 64);
}

TEST_P(DenseOnRanks, EveryWidthWithAndWithoutNegativeWeights) {
  for (const auto& [heaviest, bits] :
       {std::pair{int64_t{100}, 16}, {1'000'000, 32}, {1'000'000'000'000'000, 64}}) {
    EXPECT_EQ(check(context(), random_graph({300, heaviest, 2}), 128), bits);
    EXPECT_EQ(check(context(), random_graph({200, heaviest, 3, heaviest}), {}), bits);
  }
}

TEST_P(DenseOnRanks, PanelsAreUsedOnlyOnceTheyHaveArrived) {
  testing::LateTransport late(world(), context().transport);
  check({world(), context().device, late, context().console}, random_graph({450, 1000, 3}), 64);
}

TEST_P(DenseOnRanks, InfinityDoesNotOverflowAndIsNotMistakenForADistance) {
  for (const int64_t limit : {(int64_t{1} << 15) - 1, (int64_t{1} << 31) - 1}) {
    for (int64_t length = limit - 3; length <= limit + 2; ++length) {
      bits_for(3, {{0, 1, length / 2}, {1, 2, length - length / 2}});
      bits_for(3, {{0, 1, 1}, {0, 2, length}});
    }
    bits_for(4, {{0, 1, limit - 2}, {1, 2, limit - 2}, {2, 3, limit - 2}});
  }
  EXPECT_EQ(bits_for(2, {{0, 1, (int64_t{1} << 62) - 1}, {1, 0, 1 - (int64_t{1} << 62)}}), 64);
}

TEST_P(DenseOnRanks, HeavyEdgeThatNoPathUsesDoesNotWiden) {
  EXPECT_EQ(bits_for(4, {{0, 1, 1}, {0, 2, 1'000'000'000'000}, {1, 2, 1}}), 16);
}

TEST_P(DenseOnRanks, ZeroIsAnEdge) { EXPECT_EQ(bits_for(3, {{0, 1, 0}, {0, 2, 7}, {1, 2, 0}}), 16); }

INSTANTIATE_TEST_SUITE_P(, DenseOnRanks, testing::each_transport(), testing::machine_name);

}  // namespace
}  // namespace rankwise::apsp
