// Exact decision trees.
//
//   rankwise::TreeModel model = rankwise::train_tree(context, rows, labels, {.max_depth = 8});
//   auto classes = model.predict(context, other_rows).prediction.to_vector<int64_t>();
#pragma once

#include "rankwise/context.hpp"
#include "rankwise/options.hpp"
#include "rankwise/source.hpp"

namespace rankwise {

/// For this rank's rows, and where they lie.
struct PredictResult {
  Tensor prediction;     ///< int64 [row]: a label.
  Tensor probabilities;  ///< float64 [row][class], if asked for.
};

class TreeModel;

/// Collective. `rows` is [row][feature], and `labels` has an integer for each row.
RANKWISE_API TreeModel train_tree(Context& context, const Input& rows, const Input& labels,
                                  const TreeOptions& options = {});

/// Whole on every rank, in host memory. It serves any context.
class RANKWISE_API TreeModel {
 public:
  /// The labels, in ascending order.
  const std::vector<int64_t>& classes() const;
  int64_t nodes() const;
  int64_t leaves() const;
  int64_t depth() const;

  /// Collective.
  PredictResult predict(Context& context, const Input& rows, const PredictOptions& options = {}) const;

 private:
  friend TreeModel train_tree(Context& context, const Input& rows, const Input& labels,
                              const TreeOptions& options);
  struct State;
  explicit TreeModel(std::shared_ptr<const State> state) : state_(std::move(state)) {}

  std::shared_ptr<const State> state_;
};

}  // namespace rankwise
