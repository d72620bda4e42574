#include "src/apsp/dense.hpp"

#include "src/apsp/answers.hpp"
#include "tests/support/late_transport.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/random_graphs.hpp"

namespace rankwise::apsp {
namespace {

using testing::world;

class DenseOnRanks : public testing::MachineTest {
 protected:
  /// Checks every distance of this rank, and returns how many bits they were computed in.
  static int64_t check(const JobContext& context, const Graph& graph, std::optional<int64_t> panel_rows) {
    const auto weights = weights_of(graph);
    const Problem problem{graph.name, graph.vertices, *weights};
    const Distances distances =
        solve_dense(context, problem, survey_graph(context, problem, std::nullopt), panel_rows);
    const RowDecoder decoder(context, distances.step, type_of<int64_t>, 1, distances.plan.vertices);
    int64_t wrong_rows = 0;
    for (const Range row : distances.own_sources.pieces(1)) {
      const std::vector<int64_t> expected = bellman_ford(graph, row.begin);
      if (!std::equal(expected.begin(), expected.end(),
                      decoder.decode(distances.own_rows().of(row)).as<const int64_t>().address()))
        ++wrong_rows;
    }
    EXPECT_EQ(wrong_rows, 0) << graph.vertices.size() << " vertices";
    return 8 * distances.plan.type.bytes;
  }

  static int64_t bits_for(int64_t vertices, std::vector<Edge> edges) {
    return check(context(), {"listed", {vertices}, EdgeList{type_of<int64_t>, std::move(edges)}}, {});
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
  check({world(), context().device, late, context().logger}, random_graph({450, 1000, 3}), 64);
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
