// From the leaves up, each node keeps a heap of the links below it that are cut before it is. Those that
// would be cut later go with it, and raise its own alpha.
#include "src/tree/pruning.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "src/tree/impurity.hpp"

namespace rankwise::tree {
namespace {

/// What cutting a node loses, and how many leaves it saves. The strongest is on top of a skew heap.
class Links {
 public:
  static constexpr int64_t none = -1;

  struct Link {
    double gain = 0;
    int64_t leaves = 0;
    int64_t left = none;
    int64_t right = none;

    double alpha() const { return gain / static_cast<double>(leaves); }
  };

  explicit Links(int64_t nodes) : links_(nodes) {}

  Link& operator[](int64_t node) { return links_[node]; }

  int64_t merge(int64_t one, int64_t other) {
    int64_t top = none;
    int64_t* place = &top;
    for (; one != none && other != none; place = &links_[*place].left) {
      if (links_[other].alpha() > links_[one].alpha()) std::swap(one, other);
      *place = one;
      one = std::exchange(links_[one].right, links_[one].left);
    }
    *place = one != none ? one : other;
    return top;
  }

 private:
  std::vector<Link> links_;
};

}  // namespace

PruningPath::PruningPath(const Tree& tree, const TreeKind& kind)
    : tree_(tree), outcomes_(tree, kind.is_regression()), alphas_(gains_of(tree, outcomes_, kind.criterion)) {
  Links links(tree.size());
  for (int64_t index = tree.size() - 1; index >= 0; --index) {
    const TreeNode& node = tree.nodes[index];
    if (node.is_leaf()) continue;
    int64_t below = Links::none;
    for (int64_t child = node.first; child < node.first + node.children(); ++child) {
      if (!tree.nodes[child].is_leaf()) below = links.merge(below, child);
    }
    Links::Link own{alphas_[index], node.children() - 1};
    for (; below != Links::none && links[below].alpha() >= own.alpha();
         below = links.merge(links[below].left, links[below].right)) {
      own.gain += links[below].gain;
      own.leaves += links[below].leaves;
    }
    own.left = below;
    links[index] = own;
    alphas_[index] = own.alpha();
  }
  for (int64_t index = 0; index < tree.size(); ++index) {
    const TreeNode& node = tree.nodes[index];
    for (int64_t child = node.first; child < node.first + node.children(); ++child)
      alphas_[child] = std::min(alphas_[child], alphas_[index]);
  }
}

std::vector<double> PruningPath::alphas_to_try() const {
  std::vector<double> path = alphas_;
  std::ranges::sort(path);
  // Alphas that are equal on paper may have been rounded apart.
  const auto are_one = [](double higher, double lower) { return lower >= higher * (1 - 0x1p-40); };
  path.erase(path.begin(), std::unique(path.rbegin(), path.rend(), are_one).base());
  for (size_t step = 0; step + 1 < path.size(); ++step)
    path[step] = std::sqrt(path[step]) * std::sqrt(path[step + 1]);
  return path;
}

Tree PruningPath::pruned(double alpha) const {
  Tree kept;
  std::vector<int64_t> originals{0};
  for (size_t index = 0; index < originals.size(); ++index) {
    const int64_t original = originals[index];
    TreeNode node = tree_.nodes[original];
    if (node.is_leaf() || (alpha > 0 && alphas_[original] <= alpha)) {
      const std::span own = outcomes_.of(original);
      node = {.first = static_cast<uint32_t>(kept.outcomes.size()),
              .count = static_cast<uint32_t>(own.size())};
      kept.outcomes.insert(kept.outcomes.end(), own.begin(), own.end());
    } else {
      const int64_t first = std::exchange(node.first, originals.size());
      for (int64_t child = 0; child < node.count; ++child) originals.push_back(first + child);
    }
    kept.nodes.push_back(node);
    if (!tree_.values.empty()) kept.values.push_back(tree_.values[original]);
  }
  return kept;
}

}  // namespace rankwise::tree
