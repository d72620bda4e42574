#include "src/io/models/model.hpp"

#include <cmath>

#include "src/core/base/parallel.hpp"

namespace rankwise::io {
namespace {

bool columns_fit(const Schema& schema) {
  if (!schema.values) return true;
  const int64_t width = schema.values->width;
  const int64_t label = schema.labels ? schema.labels->positions.front() : -1;
  return width >= 0 && (width == 0 || label < width) &&
         std::ranges::all_of(schema.values->positions, [&](int64_t position) {
           return position >= 0 && (width == 0 || (position < width && position != label));
         });
}

/// Whether a split of a column of text names only its texts.
bool names_known_texts(const Schema& schema, const Tree& tree, const TreeNode& node) {
  const auto texts = node.is_leaf() ? schema.texts.end() : schema.texts.find(node.feature);
  if (texts == schema.texts.end()) return true;
  const auto is_known = [&](double value) {
    return value >= 0 && value < static_cast<double>(texts->second.size()) && value == std::trunc(value);
  };
  if (tree.values.empty()) return std::isnan(node.threshold) || is_known(node.threshold);
  return std::ranges::all_of(
      std::span(tree.values).subspan(node.first, node.count - (node.missing >= 0 ? 1 : 0)), is_known);
}

}  // namespace

Model Model::with_only(int64_t tree) const {
  if (tree < 0 || tree >= std::ssize(trees()))
    throw wrong_usage("the trees of {} are 0-{}, and {} is none", schema.label, trees().size() - 1, tree) |
        Remedy{"tree", "correct {}"};
  TreeKind lone = kind();
  lone.is_forest = false;
  return {{lone, {trees()[tree]}}, schema, classes};
}

std::string Model::describe() const {
  return fmt::format("{} by {}, {}{}", name_of(kind().algorithm), name_of(kind().criterion),
                     kind().is_forest ? counted(std::ssize(trees()), "tree") + " with " : "",
                     counted(trained.nodes(), "node"));
}

std::string find_flaw(const Model& model, int threads) {
  if (!columns_fit(model.schema)) return "its columns lie outside their table";
  std::vector<std::string> flaws(model.trees().size());
  run_tasks(threads, model.schema.texts.empty() ? 0 : std::ssize(flaws), [&](int64_t index) {
    const Tree& tree = model.trees()[index];
    const auto flawed = std::ranges::find_if_not(
        tree.nodes, [&](const TreeNode& node) { return names_known_texts(model.schema, tree, node); });
    if (flawed != tree.nodes.end())
      flaws[index] = fmt::format("the split of node {} is impossible", flawed - tree.nodes.begin());
  });
  return std::ranges::max(flaws);
}

}  // namespace rankwise::io
