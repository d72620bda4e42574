#include <cmath>

#include "src/io/models/model.hpp"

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
bool names_known_texts(const Model& model, const TreeNode& node) {
  const auto texts = model.schema.texts.find(node.feature);
  if (node.children == 0 || texts == model.schema.texts.end()) return true;
  const auto is_known = [&](double value) {
    return value >= 0 && value < static_cast<double>(texts->second.size()) && value == std::trunc(value);
  };
  if (model.tree().algorithm == TreeAlgorithm::cart)
    return std::isnan(node.threshold) || is_known(node.threshold);
  return std::ranges::all_of(
      std::span(model.tree().values).subspan(node.first_child, node.children - (node.missing >= 0 ? 1 : 0)),
      is_known);
}

}  // namespace

std::string find_flaw(const Model& model) {
  if (!columns_fit(model.schema)) return "its columns lie outside their table";
  const std::vector<TreeNode>& nodes = model.tree().nodes;
  const auto flawed = std::ranges::find_if_not(nodes, std::bind_front(names_known_texts, std::cref(model)));
  return flawed == nodes.end() ? ""
                               : fmt::format("the split of node {} is impossible", flawed - nodes.begin());
}

}  // namespace rankwise::io
