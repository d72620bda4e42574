#include <bit>
#include <random>

#include "kernels/tree/logs.hpp"
#include "src/bench/tree_samples.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/plain_tree.hpp"

namespace rankwise::testing {
namespace {

using tree::Algorithm;
using tree::Criterion;

struct TableShape {
  int64_t rows;
  int64_t columns;
  int64_t classes;
  int64_t values;
};

/// Few values and a copied column make many ties.
LabelledTable random_table(std::mt19937_64& random, TableShape shape, const tree::Rules& rules) {
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  const bool is_wide = below(2) == 0;
  LabelledTable table{
      {rules, shape.rows, shape.classes, {}, is_wide ? type_of<double> : type_of<float>}, {}, {}};
  table.cells.resize(shape.rows * shape.columns);
  for (int64_t column = 0; column < shape.columns; ++column) {
    table.problem.are_categories.push_back(rules.algorithm == Algorithm::id3 || below(3) == 0 ? 1 : 0);
    const int64_t values = 1 + below(shape.values);
    const int64_t tenths_missing = std::array{0, 0, 0, 2, 7, 10}[below(6)];
    const bool is_copy = column > 0 && below(5) == 0;
    const bool is_close = is_wide && below(3) == 0;  // Many values then agree in their upper 32 bits.
    for (int64_t cell = column; cell < std::ssize(table.cells); cell += shape.columns) {
      const double size = static_cast<double>(below(values)) * (is_wide ? 0.1 : 0.5);
      const double value = (is_close ? 1 + size * 1e-6 : size) * (below(2) == 0 ? 1 : -1);
      table.cells[cell] = is_copy ? table.cells[cell - 1] : below(10) < tenths_missing ? std::nan("") : value;
    }
  }
  for (int64_t row = 0; row < shape.rows; ++row)
    table.labels.push_back(
        below(table.at(row, below(shape.columns)) > 0 ? ceil_div(shape.classes, 2) : shape.classes));
  return table;
}

std::vector<std::array<int64_t, 6>> bits_of_nodes(const Tree& grown) {
  std::vector<std::array<int64_t, 6>> bits;
  for (int64_t index = 0; index < grown.size(); ++index) {
    const tree::Node& node = grown.nodes[index];
    bits.push_back({node.feature, node.children, node.first_child, node.missing,
                    std::bit_cast<int64_t>(node.threshold), std::bit_cast<int64_t>(grown.values[index])});
  }
  return bits;
}

constexpr std::array<std::pair<Algorithm, Criterion>, 5> tree_methods{
    {{Algorithm::cart, Criterion::gini},
     {Algorithm::cart, Criterion::entropy},
     {Algorithm::cart, Criterion::gain_ratio},
     {Algorithm::id3, Criterion::entropy},
     {Algorithm::id3, Criterion::gain_ratio}}};

class TreesOnRanks : public MachineTest {
 protected:
  static void expect_best_splits(const LabelledTable& table) {
    Device& device = context().device;
    const tree::Problem& problem = table.problem;
    const Buffer<double> wide(device, table.cells);
    const Buffer<float> narrow(device, std::vector<float>(table.cells.begin(), table.cells.end()));
    const Block cells(problem.type.bytes == 8 ? wide.span().as<std::byte>() : narrow.span().as<std::byte>(),
                      problem.type, problem.rows, problem.columns());
    const Buffer<uint32_t> labels(device, table.labels);
    // With that many, a label has no room beside its row.
    const int64_t most_classes = table.labels.front() % 2 == 0 ? problem.classes : int64_t{1} << 31;
    tree::Attributes attributes(device, problem.rows, problem.own_columns(world()), problem.are_categories,
                                {labels.span().address(), most_classes}, [&](Range columns) {
                                  return tree::ColumnSlab{Points::of(cells), columns.begin};
                                });
    const Tree grown = tree::grow(context(), problem, std::move(attributes)).download(device.stream());
    const Tree expected = PlainTree(table).grow();
    EXPECT_EQ(bits_of_nodes(grown), bits_of_nodes(expected));
    EXPECT_EQ(grown.counts, expected.counts);
  }

  /// Ranks that share a GPU take turns at every exchange.
  static int tables(int usual) { return context().device.is_gpu() && world().size() > 1 ? 5 : usual; }
};

TEST_P(TreesOnRanks, EverySplitIsTheBestUnderTheTieRules) {
  for (int seed = 0; seed < tables(world().size() == 1 ? 1500 : 100); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const auto one_of = [&](std::vector<int64_t> choices) { return choices[random() % choices.size()]; };
    const auto [algorithm, criterion] = tree_methods[seed % tree_methods.size()];
    const tree::Rules rules{algorithm,
                            criterion,
                            one_of({0, 2, 5, 99, 99, 99, 99}),
                            one_of({2, 2, 2, 7}),
                            one_of({1, 1, 1, 2, 6}),
                            one_of({0, 1, 2, 5, 16})};
    const TableShape shape{one_of({1, 2, 9, 30, 70, 120, 120}), one_of({1, 2, 3, 7}),
                           one_of({1, 2, 2, 3, 3, 16, 17, 40}), one_of({2, 4, 12, 200})};
    expect_best_splits(random_table(random, shape, rules));
  }
}

TEST_P(TreesOnRanks, TakesManyRowsAndChildren) {
  std::mt19937_64 random(1);
  for (const auto& [algorithm, criterion] : tree_methods) {
    const bool is_id3 = algorithm == Algorithm::id3;
    for (const int64_t chunk_length : {0, 7}) {
      expect_best_splits(random_table(random, {10'000, 6, chunk_length == 0 ? 3 : 20, is_id3 ? 500 : 10},
                                      {algorithm, criterion, 4, 2, 1, chunk_length}));
    }
  }
}

TEST_P(TreesOnRanks, SubtreesThatRanksGrowAloneJoinInOrder) {
  for (int seed = 0; seed < tables(15); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const auto [algorithm, criterion] = tree_methods[seed % tree_methods.size()];
    const TableShape shape{1500, 2 + seed % 6, 2 + seed % 3 * 9, algorithm == Algorithm::id3 ? 25 : 40};
    expect_best_splits(
        random_table(random, shape, {algorithm, criterion, seed % 2 == 0 ? 99 : 12, 2, 1, seed % 4}));
  }
}

INSTANTIATE_TEST_SUITE_P(, TreesOnRanks, each_transport(), machine_name);

class IntegerLogs : public MachineTest {};

TEST_P(IntegerLogs, AreSumsOverPrimeFactors) {
  const std::vector<int64_t> logs =
      context().stream().download(tree::make_logs(context().device, 70'000).span());
  for (int64_t number = 0; number < std::ssize(logs); ++number)
    ASSERT_EQ(logs[number], plain_log(number)) << number;
}

INSTANTIATE_TEST_SUITE_P(, IntegerLogs, each_device(), machine_name);

TEST(Scores, ProductsPastWideIntegersCompareExactly) {
  const uint128 large = (uint128{1} << 100) + 12345;
  EXPECT_TRUE(tree::product_exceeds(large, large, large - 1, large + 1));
  EXPECT_FALSE(tree::product_exceeds(large - 1, large + 1, large, large));
  EXPECT_FALSE(tree::product_exceeds(2 * large, 3 * large, 6 * large, large));
  EXPECT_TRUE(tree::product_exceeds(~uint128{0}, ~uint128{0}, ~uint128{0}, ~uint128{0} - 1));
}

TEST(PokerHands, HaveTheKnownNumberOfEachClass) {
  std::array<int64_t, 10> counts{};
  for (uint64_t hand = 31; hand >> 52 == 0;) {
    std::array<uint8_t, 10> cells{};
    uint64_t rest = hand;
    for (size_t place = 0; place < cells.size(); place += 2, rest &= rest - 1) {
      cells[place] = std::countr_zero(rest) / 13 + 1;
      cells[place + 1] = std::countr_zero(rest) % 13 + 1;
    }
    ++counts[tree::PokerHands::judge(cells)];
    const uint64_t carried = hand + (hand & -hand);  // The next number with five bits follows.
    hand = carried | (hand ^ carried) >> (2 + std::countr_zero(hand));
  }
  EXPECT_EQ(counts,
            (std::array<int64_t, 10>{1'302'540, 1'098'240, 123'552, 54'912, 10'200, 5108, 3744, 624, 36, 4}));
}

}  // namespace
}  // namespace rankwise::testing
