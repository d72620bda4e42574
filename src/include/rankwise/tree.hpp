// Exact decision trees.
//
//   rankwise::TreeModel model = rankwise::train_tree(context, rows, labels, {.max_depth = 8});
//   auto classes = model.predict(context, other_rows).prediction.to_vector<int64_t>();
#pragma once

#include "rankwise/context.hpp"
#include "rankwise/options.hpp"
#include "rankwise/sink.hpp"

namespace rankwise {

/// For this rank's rows, and where they lie.
struct PredictResult {
  Tensor prediction;     ///< int64 [row]: a label.
  Tensor probabilities;  ///< float64 [row][class], if asked for.
  Tensor nodes;          ///< int64 [row], if asked for: its leaf, or in ID3 a node with no branch for it.
};

/// In host memory. Nodes are numbered breadth-first. docs/tree.md describes the fields, as those of a model.
struct RANKWISE_API Tree {
  int64_t classes = 0;
  std::vector<TreeNode> nodes;
  std::vector<double> values;   ///< [node]. In ID3, what leads there from its parent. Otherwise NaN.
  std::vector<int64_t> counts;  ///< [node][class], of the training rows.
  TreeAlgorithm algorithm = TreeAlgorithm::cart;
  TreeCriterion criterion = TreeCriterion::gini;
  std::vector<uint8_t> are_categories = {};  ///< [column].

  int64_t size() const { return std::ssize(nodes); }
  int64_t columns() const { return std::ssize(are_categories); }
  std::span<const int64_t> counts_of(int64_t node) const {
    return std::span(counts).subspan(node * classes, classes);
  }
  int64_t rows_of(int64_t node) const;
  /// Of equally common classes, the lowest.
  int64_t majority(int64_t node) const;
  /// For each depth, the number of nodes that lie no deeper.
  std::vector<int64_t> level_ends() const;
};

class TreeModel;

/// Collective. `rows` is [row][feature], and `labels` has an integer for each row.
RANKWISE_API TreeModel train_tree(Context& context, const Input& rows, const Input& labels,
                                  const TreeOptions& options = {});

/// Whole on every rank. It serves any context, and copies share the tree.
class RANKWISE_API TreeModel {
 public:
  /// From a stored tree, whose labels are by default the numbers of its classes. Throws `InputError` if it
  /// could not have been trained.
  explicit TreeModel(Tree tree, std::vector<int64_t> labels = {});

  /// One that was trained on rows in GPU memory stays there until it is first used.
  const Tree& tree() const;
  /// The labels, in ascending order.
  const std::vector<int64_t>& classes() const;
  int64_t nodes() const;
  int64_t leaves() const;
  int64_t depth() const;

  /// Collective.
  PredictResult predict(Context& context, const Input& rows, const PredictOptions& options = {},
                        Sink* sink = nullptr) const;

 private:
  friend TreeModel train_tree(Context& context, const Input& rows, const Input& labels,
                              const TreeOptions& options);
  struct State;
  explicit TreeModel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace rankwise
