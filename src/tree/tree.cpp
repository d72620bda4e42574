// The public `Tree` and `NodeOutcomes`.
#include "rankwise/tree.hpp"

#include <algorithm>
#include <utility>

namespace rankwise {

int64_t Tree::leaves() const { return std::ranges::count_if(nodes, &TreeNode::is_leaf); }

std::vector<int64_t> Tree::level_ends() const {
  std::vector<int64_t> ends;
  for (int64_t node = 0, end = 1; node < end;) {
    for (ends.push_back(end); node < ends.back(); ++node) end += nodes[node].children();
  }
  return ends;
}

// The nodes are taken from the last to the first, and the list is turned round at the end.
NodeOutcomes::NodeOutcomes(const Tree& tree, bool is_regression) : starts(tree.size() + 1) {
  std::vector<double> weights;
  std::vector<int64_t> present;
  for (int64_t index = tree.size() - 1; index >= 0; --index) {
    const TreeNode& node = tree.nodes[index];
    if (node.is_leaf()) {
      for (int64_t place = node.count; place-- > 0;) outcomes.push_back(tree.outcomes[node.first + place]);
    } else if (is_regression) {
      const TreeOutcome left = outcomes[starts[node.first + 1]];
      const TreeOutcome right = outcomes[starts[node.first + 2]];
      const double weight = left.weight + right.weight;
      outcomes.push_back({left.value + (right.value - left.value) * (right.weight / weight), weight});
    } else {
      for (int64_t place = starts[node.first + node.count]; place < starts[node.first]; ++place) {
        const auto label = static_cast<size_t>(outcomes[place].value);
        if (label >= weights.size()) weights.resize(label + 1);
        if (weights[label] == 0) present.push_back(static_cast<int64_t>(label));
        weights[label] += outcomes[place].weight;
      }
      std::ranges::sort(present, std::greater());
      for (const int64_t label : present)
        outcomes.push_back({static_cast<double>(label), std::exchange(weights[label], 0)});
      present.clear();
    }
    starts[index] = std::ssize(outcomes);
  }
  std::ranges::reverse(outcomes);
  for (int64_t& start : starts) start = std::ssize(outcomes) - start;
}

double NodeOutcomes::weight_of(int64_t node) const {
  double weight = 0;
  for (const TreeOutcome& outcome : of(node)) weight += outcome.weight;
  return weight;
}

TreeOutcome NodeOutcomes::heaviest_of(int64_t node) const {
  return std::ranges::max(of(node), {}, &TreeOutcome::weight);
}

}  // namespace rankwise
