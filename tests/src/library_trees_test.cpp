#include "tests/src/library_support.hpp"
#include "tests/support/tree_bits.hpp"

namespace rankwise::testing {
namespace {

TEST_P(LibraryOnRanks, AStoredTreePredictsAsTheTrainedOne) {
  const Rows<uint8_t> rows{6, 1, {1, 1, 5, 5, 9, 9}};
  const Rows<int> labels{6, 1, {3, 3, 0, 0, 1, 1}};
  for_each_way([&] {
    const TreeModel trained = train_tree(library(), give(rows), give(labels, true),
                                         {.algorithm = TreeAlgorithm::id3, .classes = 4});
    Tree tree = trained.trees().front();
    EXPECT_EQ(bits_of_trees({{{}, NodeOutcomes(tree, false).outcomes}}),
              bits_of_trees({{{}, {{0, 2}, {1, 2}, {3, 2}, {3, 2}, {0, 2}, {1, 2}}}}));
    EXPECT_TRUE(std::isnan(tree.values.front()));
    EXPECT_EQ(std::vector(tree.values.begin() + 1, tree.values.end()), (std::vector{1., 5., 9.}));
    const auto stored = [&] { return TreeModel(trained.kind(), {tree}); };
    const PredictResult found = stored()
                                    .with_labels({10, 11, 12, 13})
                                    .predict(library(), give(Rows<int>{3, 1, {9, 1, 4}}), {.nodes = true});
    EXPECT_EQ(found.prediction.to_vector<int64_t>(), (Rows<int64_t>{3, 1, {11, 13, 10}}).slice(own(3)));
    EXPECT_EQ(found.nodes.to_vector<int64_t>(), (Rows<int64_t>{3, 1, {3, 1, 0}}).slice(own(3)));
    EXPECT_THROW(stored().with_labels({1, 2}), InputError);
    tree.values.back() += world().rank();
    if (world().size() > 1) {
      EXPECT_THROW(stored().predict(library(), give(rows)), InputError);
    }
    tree.nodes.front().first = 2;
    EXPECT_THROW(stored(), InputError);
  });
}

TEST_P(LibraryOnRanks, ATreeLearnsARule) {
  const auto rows = Rows<float>::random(600, 3, 10);
  const auto others = Rows<int32_t>::random(50, 3, 10);
  const auto label_all = [](const auto& some) {
    Rows<int64_t> labels{some.count, 1};
    for (int64_t row = 0; row < some.count; ++row)
      labels.cells[row] = some.at(row, 2) == 4 ? -7 : some.at(row, 0) > 5 ? 900 : 3;
    return labels;
  };
  Rows<double> shares{others.count, 3, {}};
  for (const int64_t label : label_all(others).cells) {
    for (const int64_t each : {-7, 3, 900}) shares.cells.push_back(label == each ? 1 : 0);
  }
  for_each_way([&] {
    const TreeModel model =
        train_tree(library(), give(rows), give(label_all(rows), true), {.categorical = {2}});
    EXPECT_EQ(model.classes(), (std::vector<int64_t>{-7, 3, 900}));
    EXPECT_EQ(model.depth(), 2);
    const PredictResult found = model.predict(library(), give(others), {.probabilities = true});
    EXPECT_EQ(found.prediction.to_vector<int64_t>(), label_all(others).slice(own(others.count)));
    EXPECT_EQ(found.probabilities.to_vector<double>(), shares.slice(own(others.count)));

    // Small labels are numbered on the device.
    Rows<int64_t> small = label_all(rows);
    for (int64_t& label : small.cells) label += 8;
    const TreeModel same = train_tree(library(), give(rows), give(small, true), {.categorical = {2}});
    EXPECT_EQ(same.classes(), (std::vector<int64_t>{1, 11, 908}));
    EXPECT_EQ(bits_of_trees(same.trees()), bits_of_trees(model.trees()));
  });
}

// With little memory the ranks share the columns, and the trees pass through the device a few at a time.
TEST_P(LibraryOnRanks, AForestIsThatOfALoneCpuRankInAnyMemory) {
  const auto rows = Rows<float>::random(400, 5, 30);
  const auto answers = Rows<int>::random(400, 1, 20, 1);
  Rows<double> weights = Rows<double>::random(400, 1, 50, 2);
  for (double& weight : weights.cells) weight /= 7;
  const View all(rows.cells.data(), {rows.count, rows.width});
  Context alone(MPI_COMM_NULL, {.device = DeviceChoice::cpu, .threads = 1});
  int turn = 0;
  for_each_way([&] {
    using enum TreeCriterion;
    const TreeCriterion criterion = std::array{gini, squared_error, entropy}[turn % 3];
    const bool is_tight = turn++ % 2 == 1;
    TreeOptions options{.criterion = criterion,
                        .weights = weights.cells,
                        .folds = is_tight ? std::nullopt : std::optional(2),
                        .forest = {{.trees = is_tight ? 14 : 6, .max_features = 2}}};
    const TreeModel expected = train_tree(alone, all, answers.cells, options);
    options.weights = give(weights, true);
    Context& ranks = is_tight ? library(250'000) : library();
    const TreeModel model = train_tree(ranks, give(rows), give(answers, true), options);
    EXPECT_EQ(model.scores().out_of_bag, expected.scores().out_of_bag);
    EXPECT_EQ(model.scores().of_folds, expected.scores().of_folds);

    const bool classifies = criterion != squared_error;
    const auto numbers_of = [&](const PredictResult& found) {
      return (classifies ? found.probabilities : found.prediction).to_vector<double>();
    };
    const Rows<double> shares{rows.count, classifies ? 20 : 1,
                              numbers_of(expected.predict(alone, all, {classifies}))};
    EXPECT_EQ(numbers_of(model.predict(is_tight ? library(120'000) : ranks, give(rows), {classifies})),
              shares.slice(own(rows.count)));
    EXPECT_EQ(bits_of_trees(model.trees()), bits_of_trees(expected.trees()));
  });
}

}  // namespace
}  // namespace rankwise::testing
