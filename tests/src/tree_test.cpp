#include <random>

#include "comm/partition.hpp"
#include "kernels/tree/logs.hpp"
#include "src/bench/tree_samples.hpp"
#include "src/tree/grow.hpp"
#include "src/tree/weighting.hpp"
#include "tests/support/machines.hpp"
#include "tests/support/plain_tree.hpp"
#include "tests/support/tree_bits.hpp"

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
  LabelledTable table{{rules,
                       shape.rows,
                       rules.is_regression() ? 0 : shape.classes,
                       {},
                       is_wide ? type_of<double> : type_of<float>},
                      {},
                      {}};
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
  if (below(2) == 0) return table;
  for (int64_t row = 0; row < shape.rows; ++row)
    table.weights.push_back(static_cast<double>(row == 0 ? 1 : below(4)));
  return table;
}

LabelledTable as_forest(std::mt19937_64& random, LabelledTable table) {
  table.problem.forest = {static_cast<int64_t>(1 + random() % 14), {}, random() % 4 != 0, random()};
  table.problem.rules.max_features = static_cast<int64_t>(1 + random() % table.problem.columns());
  return table;
}

constexpr std::array<std::pair<Algorithm, Criterion>, 6> tree_methods{
    {{Algorithm::cart, Criterion::gini},
     {Algorithm::cart, Criterion::entropy},
     {Algorithm::cart, Criterion::gain_ratio},
     {Algorithm::cart, Criterion::squared_error},
     {Algorithm::id3, Criterion::entropy},
     {Algorithm::id3, Criterion::gain_ratio}}};

class TreesOnRanks : public MachineTest {
 protected:
  /// All trees grow together, and all ranks share their columns.
  static std::vector<Tree> grow_trees(const LabelledTable& table) {
    Device& device = context().device;
    const tree::Problem& problem = table.problem;
    const Buffer<double> wide(device, table.cells);
    const Buffer<float> narrow(device, std::vector<float>(table.cells.begin(), table.cells.end()));
    const Block cells(problem.type.bytes == 8 ? wide.span().as<std::byte>() : narrow.span().as<std::byte>(),
                      problem.type, problem.rows, problem.columns());
    const tree::RowAnswers answers{std::vector<int64_t>(problem.classes),
                                   {device, table.labels},
                                   {device, std::vector<double>(table.labels.begin(), table.labels.end())}};
    const tree::Plan plan{false, Partition(problem.columns(), world().size()).share(world().rank())};
    std::optional<tree::Attributes> sorted(std::in_place, device, problem.rows, plan.own_columns,
                                           problem.are_categories, [&](Range columns) {
                                             return tree::ColumnSlab{Points::of(cells), columns.begin};
                                           });
    const tree::Weighting weighting(context(), problem, answers, table.weights, false, {});
    const tree::TreeSeeds seeds = problem.seeds({0, problem.trees()});
    const tree::DrawnSamples drawn(device, problem.rows, answers.view(), weighting.rows(), seeds,
                                   problem.has_bootstrap());
    tree::Samples samples = drawn.samples();
    // As if tags had no room for labels and weights.
    if (table.labels.front() % 2 == 1) {
      samples.label_bits = samples.weight_bits = 0;
      samples.tags_have_weights = samples.weights == nullptr;
    }
    tree::GrownTrees grown;
    grown.add(context(),
              tree::grow(context(), problem, plan, weighting.growth(problem, samples), seeds, sorted));
    grown.move_to_host(context());
    return grown.on_host;
  }

  static void expect_best_splits(const LabelledTable& table) {
    std::vector<Tree> expected(table.problem.trees());
    for (int64_t number = 0; number < table.problem.trees(); ++number)
      expected[number] = PlainTree(table, number).grow();
    std::vector<Tree> grown = grow_trees(table);
    // The last bit of a mean may differ.
    for (std::vector<Tree>* const trees : {&expected, &grown}) {
      for (Tree& tree : *trees) {
        for (TreeOutcome& outcome : tree.outcomes) outcome.value = static_cast<float>(outcome.value);
      }
    }
    EXPECT_EQ(bits_of_trees(grown), bits_of_trees(expected));
  }

  /// Ranks that share a GPU take turns at every exchange.
  static int tables(int usual) { return context().device.is_gpu() && world().size() > 1 ? 6 : usual; }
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

TEST_P(TreesOnRanks, TreesThatGrowTogetherAreThoseOfTheirOwnDraws) {
  for (int seed = 0; seed < tables(world().size() == 1 ? 200 : 40); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const auto one_of = [&](std::vector<int64_t> choices) { return choices[random() % choices.size()]; };
    const tree::Rules rules{Algorithm::cart,     tree_methods[seed % 4].second,
                            one_of({3, 99, 99}), 2,
                            one_of({1, 1, 3}),   one_of({0, 1, 5})};
    const TableShape shape{one_of({1, 3, 32, 70}), one_of({1, 3, 7}), one_of({1, 2, 3, 40}),
                           one_of({2, 4, 200})};
    expect_best_splits(as_forest(random, random_table(random, shape, rules)));
  }
}

TEST_P(TreesOnRanks, FineWeightsGiveTheSameTreesInAnyChunks) {
  for (int seed = 0; seed < tables(24); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    const auto [algorithm, criterion] = tree_methods[seed % tree_methods.size()];
    LabelledTable table =
        random_table(random, {300, 4, 2 + seed % 4 * 7, 30}, {algorithm, criterion, 99, 2, 1, 400});
    table.weights.resize(table.problem.rows);
    for (double& weight : table.weights)
      weight = std::ldexp(random() % 1000, -static_cast<int>(random() % 30)) / 3;
    const std::vector<Tree> whole = grow_trees(table);
    table.problem.rules.chunk_length = 3;
    EXPECT_EQ(bits_of_trees(grow_trees(table)), bits_of_trees(whole));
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

TEST_P(TreesOnRanks, TwoClassesFindTheBestAmongManyValues) {
  for (int seed = 0; seed < tables(40); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    LabelledTable table =
        random_table(random, {400, 4, 2, seed % 2 == 0 ? 300 : 8},
                     {Algorithm::cart, Criterion::gini, 5, 2, 1 + seed % 3 * 10, seed % 3 == 1 ? 41 : 0});
    table.labels.front() = 0;
    std::ranges::fill(table.problem.are_categories, 0);
    expect_best_splits(table);
  }
}

TEST_P(TreesOnRanks, SplitsOfTwoClassesThatFloatsCannotTellApartAreComparedExactly) {
  for (int seed = 0; seed < tables(60); ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937_64 random(seed);
    // Each split has a mirror image, whose weights differ by a few parts in 10^7 at the most.
    constexpr int64_t rows = 60;
    LabelledTable table{{{Algorithm::cart, Criterion::gini, 99, 2, 1 + seed % 3, seed % 4 == 0 ? 9 : 64},
                         rows,
                         2,
                         {0},
                         type_of<float>},
                        std::vector<double>(rows),
                        {}};
    table.labels.resize(rows);
    table.weights.resize(rows);
    for (int64_t row = 0; row < rows; ++row) {
      table.cells[row] = static_cast<double>(row);
      table.labels[row] = row == 0 ? 0 : 2 * row < rows ? random() % 2 : table.labels[rows - 1 - row];
      table.weights[row] = static_cast<double>((1 << 23) + random() % (1 + seed % 5));
    }
    std::vector<Tree> narrowed = grow_trees(table);
    // Labels are then looked up, and every split is scored exactly.
    for (uint32_t& label : table.labels) label = 1 - label;
    const std::vector<Tree> exact = grow_trees(table);
    for (size_t tree = 0; tree < std::min(exact.size(), narrowed.size()); ++tree)
      narrowed[tree].outcomes = exact[tree].outcomes;
    EXPECT_EQ(bits_of_trees(narrowed), bits_of_trees(exact));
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

TEST_P(TreesOnRanks, AttributesKnowWhichHaveManyValues) {
  constexpr int64_t most = tree::Attributes::many_values;
  constexpr std::array<int64_t, 5> values{1, most, most + 1, 300, most};
  for (const int64_t rows : {40, 256 * 33, 20'001}) {
    std::vector<float> cells;
    for (int64_t row = 0; row < rows; ++row) {
      for (const int64_t count : values) cells.push_back(static_cast<float>(row % count));
      if (row >= most) cells.back() = std::nanf("");
    }
    const Buffer<float> given(context().device, cells);
    const Block block(given.span().as<std::byte>(), type_of<float>, rows, values.size());
    const tree::Attributes sorted(context().device, rows, {0, values.size()},
                                  std::vector<uint8_t>(values.size()), [&](Range columns) {
                                    return tree::ColumnSlab{Points::of(block), columns.begin};
                                  });
    EXPECT_EQ(sorted.have_many_values(), (std::vector<uint8_t>{0, 0, 1, 1, 0})) << rows;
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

TEST(Scores, ProductsCancelBeforeTheyAreRounded) {
  const uint128 large = (uint128{1} << 120) + 12345;
  const uint64_t factor = (uint64_t{1} << 61) + 1;
  EXPECT_EQ(tree::distance_of_products(large, factor, large, factor), 0);
  EXPECT_EQ(tree::distance_of_products(large, 3, 3 * large + 7, 1), 7);
  EXPECT_EQ(tree::distance_of_products(3 * large + 7, 1, large, 3), 7);
  EXPECT_EQ(tree::distance_of_products(large, factor - 1, large + 8, factor - 1), 0x1p64);
  EXPECT_EQ(tree::distance_of_products(large, 1, large, factor), 0x1p181);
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
