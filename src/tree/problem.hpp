// What is to be grown, and how the ranks go about it.
#pragma once

#include "kernels/tree/level.hpp"
#include "rankwise/tree.hpp"
#include "src/core/base/array.hpp"
#include "src/core/base/context.hpp"

namespace rankwise::tree {

struct Problem {
  Rules rules;
  int64_t rows = 0;
  int64_t classes = 0;
  std::vector<uint8_t> are_categories;  ///< For each column. In ID3 all are.
  ElementType type;
  std::optional<ForestOptions> forest = {};
  int64_t folds = 0;
  bool has_weights = false;
  double min_weight_fraction_leaf = 0;

  /// Without its number of classes. Refuses options that are out of range, or do not go together or with the
  /// `points`.
  static Problem of(const TreeOptions& options, const Array::Description& points);

  int64_t columns() const { return std::ssize(are_categories); }
  int64_t trees() const { return forest ? forest->trees : 1; }
  bool has_bootstrap() const { return forest && forest->bootstrap; }
  TreeSeeds seeds(Range some_trees) const { return {forest ? forest->seed : 0, some_trees}; }
  /// Whether the sorted lists serve more than one tree.
  bool keeps_sorted_lists() const { return trees() > 1 || folds > 0; }
  TreeKind kind() const {
    return {classes, rules.algorithm, rules.criterion, are_categories, forest.has_value()};
  }
  double core_seconds() const;
};

/// It is the same on all ranks, and changes no result.
struct Plan {
  /// Whether each rank has all columns, and grows some trees alone. Otherwise it has a share of the columns.
  bool deals_trees = false;
  Range own_columns;
  int64_t trees_at_once = 1;
  int64_t bytes = 0;  ///< Without the nodes, whose number cannot be foreseen.

  /// Refuses attributes and labels that do not fit.
  static Plan of(const JobContext& context, const Problem& problem);

  std::string describe(const Problem& problem, int ranks) const;
};

}  // namespace rankwise::tree
