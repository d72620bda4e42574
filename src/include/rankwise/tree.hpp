// Exact decision trees and random forests.
//
//   rankwise::TreeModel model = rankwise::train_tree(context, rows, labels, {.forest = {{.trees = 200}}});
//   auto classes = model.predict(context, other_rows).prediction.to_vector<int64_t>();
#pragma once

#include "rankwise/context.hpp"
#include "rankwise/options.hpp"
#include "rankwise/sink.hpp"

namespace rankwise {

/// For this rank's rows, and where they lie.
struct PredictResult {
  Tensor prediction;     ///< [row]: an int64 label, or in a regression float64.
  Tensor probabilities;  ///< float64 [row][class], if asked for.
  /// int64 [row], if asked of a lone tree: its leaf, or in ID3 a node with no branch for it.
  Tensor nodes;
};

/// Nodes are numbered breadth-first, and the outcomes are those of one leaf after another.
struct RANKWISE_API Tree {
  std::vector<TreeNode> nodes;
  std::vector<TreeOutcome> outcomes;  ///< A leaf has the classes that it has seen, in order, or one mean.
  std::vector<double> values = {};    ///< [node] in ID3: what leads there from its parent, or NaN.

  int64_t size() const { return std::ssize(nodes); }
  int64_t leaves() const;
  /// For each depth, the number of nodes that lie no deeper.
  std::vector<int64_t> level_ends() const;
};

/// The outcomes of all nodes of a tree, which follow from those of its leaves.
struct RANKWISE_API NodeOutcomes {
  std::vector<int64_t> starts;  ///< Of each node, and the end.
  std::vector<TreeOutcome> outcomes;

  NodeOutcomes(const Tree& tree, bool is_regression);

  std::span<const TreeOutcome> of(int64_t node) const {
    return {outcomes.data() + starts[node], outcomes.data() + starts[node + 1]};
  }
  double weight_of(int64_t node) const;
  /// Of equals, the first.
  TreeOutcome heaviest_of(int64_t node) const;
};

/// What the trees of a model have in common.
struct TreeKind {
  int64_t classes = 0;  ///< None in a regression.
  TreeAlgorithm algorithm = TreeAlgorithm::cart;
  TreeCriterion criterion = TreeCriterion::gini;
  std::vector<uint8_t> are_categories = {};  ///< [column].
  bool is_forest = false;                    ///< Otherwise there is one tree.

  int64_t columns() const { return std::ssize(are_categories); }
  bool is_regression() const { return criterion == TreeCriterion::squared_error; }
};

/// What training has found out. A score is the accuracy, or in a regression the root mean square error, and
/// every row with a weight above 0 counts the same in it.
struct TreeScores {
  std::optional<double> alpha = {};  ///< If the folds chose it.
  std::optional<double> of_folds = {};
  std::optional<double> out_of_bag = {};  ///< Over the rows that some tree has left out.
};

class TreeModel;

/// Collective. `rows` is [row][feature]. `answers` has an integer label for each row, or in a regression a
/// number.
RANKWISE_API TreeModel train_tree(Context& context, const Input& rows, const Input& answers,
                                  const TreeOptions& options = {});

/// Whole on every rank. It serves any context, and copies share the trees.
class RANKWISE_API TreeModel {
 public:
  /// From stored trees, which so many threads check. Throws `InputError` if they could not have been trained.
  TreeModel(TreeKind kind, std::vector<Tree> trees, int threads = 1);

  const TreeKind& kind() const;
  /// Those that were trained on rows in GPU memory stay there, and are copied to the host when first asked
  /// for.
  const std::vector<Tree>& trees() const;
  const TreeScores& scores() const;
  /// The labels, in ascending order. Those of stored trees are the numbers of the classes.
  const std::vector<int64_t>& classes() const { return labels_; }
  /// The same trees with other labels. Throws `InputError` unless there is one for each class, in order.
  TreeModel with_labels(std::vector<int64_t> labels) const;

  /// Over all trees.
  int64_t nodes() const;
  int64_t leaves() const;
  int64_t depth() const;
  /// Of each feature: the mean decrease in impurity. They add up to 1, unless no split gains anything.
  std::vector<double> importances() const;

  /// Collective. A forest predicts by the mean of its trees' probabilities, or of their means.
  PredictResult predict(Context& context, const Input& rows, const PredictOptions& options = {},
                        Sink* sink = nullptr) const;

 private:
  friend TreeModel train_tree(Context& context, const Input& rows, const Input& answers,
                              const TreeOptions& options);
  struct State;
  TreeModel(std::shared_ptr<const State> state, std::vector<int64_t> labels)
      : state_(std::move(state)), labels_(std::move(labels)) {}

  std::shared_ptr<const State> state_;
  std::vector<int64_t> labels_;
};

}  // namespace rankwise
