#include "src/tree/impurity.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "src/core/base/parallel.hpp"

namespace rankwise::tree {
namespace {

/// By the series of atanh, since the C libraries of two hosts may round their logarithms differently.
double series_log2(double number) {
  int exponent = 0;
  double fraction = std::frexp(number, &exponent);
  if (fraction < std::numbers::sqrt2 / 2) {
    fraction *= 2;
    --exponent;
  }
  const double ratio = (fraction - 1) / (fraction + 1);
  double sum = 0;
  for (int odd = 23; odd > 0; odd -= 2) sum = sum * ratio * ratio + 1.0 / odd;
  return exponent + 2 * std::numbers::log2e * ratio * sum;
}

/// Times its weight.
double impurity_of(const NodeOutcomes& outcomes, int64_t node, TreeCriterion criterion) {
  const double all = outcomes.weight_of(node);
  double sum = 0;
  for (const TreeOutcome& outcome : outcomes.of(node)) {
    const double share = outcome.weight / all;
    sum += outcome.weight * (criterion == TreeCriterion::gini ? 1 - share : -series_log2(share));
  }
  return sum;
}

void normalize(std::vector<double>& shares) {
  const double all = std::accumulate(shares.begin(), shares.end(), 0.0);
  for (double& share : shares) share /= all > 0 ? all : 1;
}

}  // namespace

std::vector<double> gains_of(const Tree& tree, const NodeOutcomes& outcomes, TreeCriterion criterion) {
  const double all = outcomes.weight_of(0);
  std::vector<double> gains(tree.size());
  for (int64_t index = 0; index < tree.size(); ++index) {
    const TreeNode& node = tree.nodes[index];
    if (node.is_leaf()) continue;
    if (criterion == TreeCriterion::squared_error) {
      const TreeOutcome left = outcomes.of(node.first).front();
      const TreeOutcome right = outcomes.of(node.first + 1).front();
      const double distance = left.value - right.value;
      gains[index] = distance * distance * (left.weight * right.weight / (left.weight + right.weight) / all);
      continue;
    }
    double after = 0;
    for (int64_t child = 0; child < node.count; ++child)
      after += impurity_of(outcomes, node.first + child, criterion);
    const double before = impurity_of(outcomes, index, criterion);
    // Less than this is only the rounding of no gain at all.
    gains[index] = before - after > before * 0x1p-48 ? (before - after) / all : 0;
  }
  return gains;
}

std::vector<double> importances_of(const TreeKind& kind, const std::vector<Tree>& trees, int threads) {
  std::vector<double> all(kind.columns());
  for (const Range some : Range{0, std::ssize(trees)}.pieces(int64_t{4} * threads)) {
    std::vector of_trees(some.size(), std::vector<double>(kind.columns()));
    run_tasks(threads, some.size(), [&](int64_t task) {
      const Tree& tree = trees[some.begin + task];
      const std::vector<double> gains = gains_of(tree, {tree, kind.is_regression()}, kind.criterion);
      for (int64_t index = 0; index < tree.size(); ++index) {
        if (!tree.nodes[index].is_leaf()) of_trees[task][tree.nodes[index].feature] += gains[index];
      }
      normalize(of_trees[task]);
    });
    for (const std::vector<double>& own : of_trees)
      std::ranges::transform(all, own, all.begin(), std::plus());
  }
  normalize(all);
  return all;
}

}  // namespace rankwise::tree
