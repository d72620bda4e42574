#include "src/io/models/tree_formats.hpp"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "src/io/writing/csv.hpp"
#include "src/io/writing/visible_text.hpp"

namespace rankwise::io {
namespace {

/// A lone tree, of which the first `nodes` appear.
struct Shown : Model {
  Shown(const Model& model, std::optional<int64_t> max_depth)
      : Model(model), outcomes(tree(), kind().is_regression()), nodes(nodes_down_to(tree(), max_depth)) {}

  NodeOutcomes outcomes;
  int64_t nodes;

  const Tree& tree() const { return trees().front(); }
  bool shows_children(const TreeNode& node) const { return !node.is_leaf() && node.first < nodes; }
};

/// Null if the feature holds numbers.
const std::string* text_of(const Shown& model, int64_t feature, double value) {
  const auto texts = model.schema.texts.find(feature);
  return texts == model.schema.texts.end() ? nullptr : &texts->second[static_cast<int64_t>(value)];
}

std::string name_of_value(const Shown& model, int64_t feature, double value) {
  const std::string* const text = text_of(model, feature, value);
  return text != nullptr ? *text : fmt::to_string(value);
}

std::string name_of_feature(const Shown& model, int64_t feature) {
  return (model.schema.has_names() ? "" : "column ") + model.schema.name(feature);
}

/// What holds for the rows of one child, such as "<= 2.5 or missing".
std::string condition(const Shown& model, const TreeNode& node, int64_t child) {
  const bool takes_missing = child == node.missing;
  if (model.kind().algorithm == TreeAlgorithm::id3) {
    return takes_missing ? "is missing"
                         : "= " + name_of_value(model, node.feature, model.tree().values[node.first + child]);
  }
  if (std::isnan(node.threshold)) return takes_missing ? "is missing" : "is not missing";
  const auto signs =
      model.kind().are_categories[node.feature] != 0 ? std::array{"=", "!="} : std::array{"<=", ">"};
  return fmt::format("{} {}{}", signs[child], name_of_value(model, node.feature, node.threshold),
                     takes_missing ? " or missing" : "");
}

/// Such as "yes (3 of 4)", or "2.5 (4)".
std::string verdict(const Shown& model, int64_t node) {
  const TreeOutcome winner = model.outcomes.heaviest_of(node);
  return fmt::format(
      "{} ({:.10g}{}){}",
      model.kind().is_regression() ? fmt::format("{:.10g}", winner.value)
                                   : text_at(model.classes, static_cast<int64_t>(winner.value)),
      winner.weight,
      model.outcomes.of(node).size() > 1 ? fmt::format(" of {:.10g}", model.outcomes.weight_of(node)) : "",
      model.tree().nodes[node].is_leaf() ? "" : " ...");
}

std::string dot_text(const std::string& text) {
  std::string escaped = "\"";
  for (const char letter : with_visible_controls(text)) {
    if (letter == '"' || letter == '\\') escaped += '\\';
    escaped += letter;
    if (letter == '&') escaped += "amp;";  // Graphviz reads HTML's entities in any label.
  }
  return escaped + '"';
}

template <class T>
std::string json_value(const T& value) {
  if constexpr (std::is_floating_point_v<T>) {
    // JSON has no infinity, and its readers round these to it.
    if (std::isinf(value)) return value < 0 ? "-1e999" : "1e999";
    return std::isnan(value) ? "null" : fmt::to_string(value);
  } else {
    return nlohmann::json(value).dump();
  }
}

template <class Item>
std::string json_list(int64_t count, Item item) {
  std::string list = "[";
  for (int64_t index = 0; index < count; ++index) list += (index > 0 ? ", " : "") + item(index);
  return list + ']';
}

std::string json_outcomes(const Shown& model, int64_t node) {
  const std::span own = model.outcomes.of(node);
  if (model.kind().is_regression())
    return fmt::format(R"("counts": [{}], "mean": {})", own.front().weight, own.front().value);
  std::vector<double> counts(model.kind().classes);
  for (const TreeOutcome& outcome : own) counts[static_cast<size_t>(outcome.value)] = outcome.weight;
  return fmt::format(R"("counts": [{}])", fmt::join(counts, ", "));
}

std::string json_split(const Shown& model, const TreeNode& node) {
  const auto category = [&](double value) {
    const std::string* const text = std::isnan(value) ? nullptr : text_of(model, node.feature, value);
    return text != nullptr ? json_value(*text) : json_value(value);
  };
  const auto value_of_child = [&](int64_t child) {
    return child == node.missing ? "null" : category(model.tree().values[node.first + child]);
  };
  const std::string test = model.kind().algorithm == TreeAlgorithm::id3
                               ? "\"values\": " + json_list(node.count, value_of_child)
                           : model.kind().are_categories[node.feature] != 0 && !std::isnan(node.threshold)
                               ? "\"values\": [" + category(node.threshold) + ']'
                               : "\"threshold\": " + json_value(node.threshold);
  return fmt::format(R"(, "feature": {}, "children": {}, {}, "missing": {})", node.feature,
                     json_list(node.count, [&](int64_t child) { return std::to_string(node.first + child); }),
                     test, node.missing < 0 ? "null" : std::to_string(node.first + node.missing));
}

void write_rules(const Shown& model, const TextSink& sink) {
  const std::vector<TreeNode>& nodes = model.tree().nodes;
  if (!model.shows_children(nodes[0])) return sink(with_visible_controls(verdict(model, 0)) + '\n');
  // The nodes on the way down, each with its next child.
  std::vector<std::pair<TreeNode, int64_t>> way{{nodes[0], 0}};
  while (!way.empty()) {
    const TreeNode parent = way.back().first;
    const int64_t child = way.back().second++;
    if (child == parent.count) {
      way.pop_back();
      continue;
    }
    for (size_t depth = 1; depth < way.size(); ++depth) sink("|  ");
    const int64_t index = parent.first + child;
    const bool goes_on = model.shows_children(nodes[index]);
    sink(with_visible_controls(fmt::format("{} {}{}", name_of_feature(model, parent.feature),
                                           condition(model, parent, child),
                                           goes_on ? "" : ": " + verdict(model, index))) +
         '\n');
    if (goes_on) way.emplace_back(nodes[index], 0);
  }
}

void write_dot(const Shown& model, const TextSink& sink) {
  sink("digraph tree {\n  ordering=out\n  node [fontname=Helvetica]\n  edge [fontname=Helvetica]\n");
  for (int64_t index = 0; index < model.nodes; ++index) {
    const TreeNode& node = model.tree().nodes[index];
    if (!model.shows_children(node)) {
      sink(fmt::format("  {} [label={}, shape=box]\n", index, dot_text(verdict(model, index))));
      continue;
    }
    sink(fmt::format("  {} [label={}]\n", index, dot_text(name_of_feature(model, node.feature))));
    for (int64_t child = 0; child < node.count; ++child) {
      sink(fmt::format("  {} -> {} [label={}]\n", index, node.first + child,
                       dot_text(' ' + condition(model, node, child))));
    }
  }
  sink("}\n");
}

void write_json(const Shown& model, const TextSink& sink) {
  const auto feature = [&](int64_t index) { return json_value(model.schema.name(index)); };
  const auto label = [&](int64_t index) {
    return std::visit([&](const auto& classes) { return json_value(classes[index]); }, model.classes);
  };
  sink(fmt::format("{{\n\"features\": {},\n\"classes\": {},\n\"nodes\": [\n",
                   json_list(model.schema.width, feature), json_list(model.kind().classes, label)));
  for (int64_t index = 0; index < model.nodes; ++index) {
    const TreeNode& node = model.tree().nodes[index];
    sink(fmt::format("{{{}{}}}{}\n", json_outcomes(model, index),
                     model.shows_children(node) ? json_split(model, node) : "",
                     index + 1 < model.nodes ? "," : ""));
  }
  sink("]\n}\n");
}

void write_importances(const Model& model, const TextSink& sink) {
  sink("feature,importance\n");
  for (int64_t feature = 0; const double share : model.trained.importances())
    sink(csv_cell(model.schema.name(feature++)) + ',' + csv_cell(share) + '\n');
}

}  // namespace

int64_t nodes_down_to(const Tree& tree, std::optional<int64_t> max_depth) {
  const std::vector<int64_t> ends = tree.level_ends();
  return max_depth && *max_depth < std::ssize(ends) ? ends[*max_depth] : tree.size();
}

void show_model(const Model& model, TreeFormat format, std::optional<int64_t> max_depth,
                const TextSink& sink) {
  if (format == TreeFormat::importances) {
    if (max_depth)
      throw wrong_usage("importances are those of whole trees") | Remedy{"max-depth", "leave out {}"};
    return write_importances(model, sink);
  }
  if (model.trees().size() > 1)
    throw wrong_usage("{} has {} trees", model.schema.label, model.trees().size()) |
        Remedy{"tree", "choose one with {}", "0"};
  (format == TreeFormat::json  ? write_json
   : format == TreeFormat::dot ? write_dot
                               : write_rules)({model, max_depth}, sink);
}

}  // namespace rankwise::io
