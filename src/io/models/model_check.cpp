// Whatever passes here can be walked, shown and matched with queries without leaving its lists.
#include <cmath>

#include "kernels/tree/level.hpp"
#include "src/io/models/model.hpp"

namespace rankwise::tree {
namespace {

bool columns_fit(const io::Schema& schema) {
  if (!schema.values) return true;
  const int64_t width = schema.values->width;
  const int64_t label = schema.labels ? schema.labels->positions.front() : -1;
  return width >= 0 && (width == 0 || label < width) &&
         std::ranges::all_of(schema.values->positions, [&](int64_t position) {
           return position >= 0 && (width == 0 || (position < width && position != label));
         });
}

bool is_value_of(const Model& model, int64_t feature, double value) {
  const auto texts = model.schema.texts.find(feature);
  return texts == model.schema.texts.end() ||
         (value >= 0 && value < static_cast<double>(texts->second.size()) && value == std::trunc(value));
}

bool split_fits(const Model& model, const Node& node) {
  if (node.feature < 0 || node.feature >= model.schema.width) return false;
  if (model.algorithm == Algorithm::cart) {
    return node.children == 2 && (node.missing == 0 || node.missing == 1) &&
           (std::isnan(node.threshold) || is_value_of(model, node.feature, node.threshold));
  }
  if (node.missing != -1 && node.missing != node.children - 1) return false;
  const auto values =
      std::span(model.tree.values).subspan(node.first_child, node.children - (node.missing >= 0 ? 1 : 0));
  return std::ranges::adjacent_find(values, std::greater_equal()) == values.end() &&
         std::ranges::all_of(values, [&](double value) {
           return !std::isnan(value) && is_value_of(model, node.feature, value);
         });
}

bool counts_add_up(const Tree& tree, int64_t parent) {
  const Node& node = tree.nodes[parent];
  for (int64_t label = 0; label < tree.classes; ++label) {
    int64_t sum = 0;
    for (int64_t child = 0; child < node.children; ++child)
      sum += tree.counts_of(node.first_child + child)[label];
    if (sum != tree.counts_of(parent)[label]) return false;
  }
  return true;
}

}  // namespace

std::string find_flaw(const Model& model) {
  const Tree& tree = model.tree;
  if (!columns_fit(model.schema)) return "its columns lie outside their table";
  if (!std::ranges::all_of(tree.counts, [](int64_t count) { return count >= 0 && count <= most_rows; }))
    return "a count is impossible";
  int64_t next_child = 1;
  for (int64_t index = 0; index < tree.size(); ++index) {
    const Node& node = tree.nodes[index];
    if (index >= next_child) return fmt::format("node {} has no parent", index);
    if (tree.rows_of(index) == 0) return fmt::format("node {} has no rows", index);
    if (node.children == 0) continue;
    if (node.first_child != next_child || node.children < 2 || node.children > tree.size() - next_child)
      return fmt::format("the children of node {} are out of place", index);
    if (!split_fits(model, node)) return fmt::format("the split of node {} is impossible", index);
    if (!counts_add_up(tree, index)) return fmt::format("the counts below node {} do not add up", index);
    next_child += node.children;
  }
  return "";
}

}  // namespace rankwise::tree
