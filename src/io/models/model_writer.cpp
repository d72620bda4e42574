#include <cmath>

#include "src/core/base/large_vector.hpp"
#include "src/core/base/parallel.hpp"
#include "src/io/models/model.hpp"
#include "src/io/models/tree_runs.hpp"

namespace rankwise::io {
namespace {

/// Without the trees.
FileLayout layout_of(const Model& model) {
  const Schema& schema = model.schema;
  TableOrigin origin = schema.values.value_or(TableOrigin{});
  origin.names.resize(schema.width);
  for (int64_t feature = std::ssize(origin.positions); feature < schema.width; ++feature)
    origin.positions.push_back(feature);
  std::vector<int64_t> text_counts(schema.width, not_text);
  std::vector<std::string> texts;
  for (const auto& [feature, own] : schema.texts) {
    text_counts[feature] = std::ssize(own);
    texts.insert(texts.end(), own.begin(), own.end());
  }

  const TreeKind& kind = model.kind();
  FileLayout layout{
      {{"feature_name", "feature", origin.names},
       {"feature_column", "feature", origin.positions},
       {"feature_is_category", "feature",
        std::vector<int64_t>(kind.are_categories.begin(), kind.are_categories.end())},
       {"feature_texts", "feature", text_counts}},
      {},
      {{"model", kind.is_forest ? forest_mark : lone_tree_mark},
       {"algorithm", name_of(kind.algorithm)},
       {"criterion", name_of(kind.criterion)},
       {"dataset", schema.dataset},
       {"label_name", schema.label_name()},
       {"decimal_mark", schema.decimal ? std::string(1, *schema.decimal) : ""}},
      {{"table_columns", origin.width},
       {"label_column", schema.labels && origin.width > 0 ? schema.labels->positions.front() : -1},
       {"decimal_commas", origin.has_decimal_commas ? 1 : 0}}};
  layout.version = model_format_version;
  if (!kind.is_regression()) layout.small.insert(layout.small.begin(), {"classes", "classes", model.classes});
  if (!texts.empty()) layout.small.push_back({"text", "text", texts});
  if (!schema.missing.empty()) layout.small.push_back({"missing_mark", "missing_mark", schema.missing});
  return layout;
}

ElementType narrowest_for(double largest) {
  return largest <= INT8_MAX    ? type_of<int8_t>
         : largest <= INT16_MAX ? type_of<int16_t>
         : largest <= INT32_MAX ? type_of<int32_t>
                                : type_of<double>;
}

/// The datasets of the nodes and the outcomes.
class TreeWriter {
 public:
  TreeWriter(const Model& model, int threads)
      : trees_(model.trees()),
        threads_(threads),
        node_counts_(sizes_of(&Tree::nodes)),
        outcome_counts_(sizes_of(&Tree::outcomes)) {
    const TreeKind& kind = model.kind();
    // A forest has too many nodes to spend eight bytes on each number.
    const auto for_nodes = [&](int64_t largest) {
      return kind.is_forest && largest <= INT32_MAX ? narrowest_for(static_cast<double>(largest))
                                                    : type_of<int64_t>;
    };
    add_of_nodes("split_feature", for_nodes(kind.columns()),
                 [](const TreeNode& node) { return node.feature; });
    add_of_nodes("children", for_nodes(2), [](const TreeNode& node) { return node.children(); });
    add_of_nodes("first_child", for_nodes(std::ranges::max(node_counts_)),
                 [](const TreeNode& node) { return node.is_leaf() ? 0 : node.first; });
    add_of_nodes("missing", for_nodes(1), [](const TreeNode& node) { return node.missing; });
    add_of_nodes("threshold", type_of<double>, [](const TreeNode& node) { return node.threshold; });
    if (!kind.is_forest && !kind.is_regression()) {
      fields_.push_back({"value", true, type_of<double>, [](const Tree& tree, std::byte* to) {
                           std::fill_n(reinterpret_cast<double*>(to), tree.size(), std::nan(""));
                           std::ranges::copy(tree.values, reinterpret_cast<double*>(to));
                         }});
    }
    const ElementType of_classes = narrowest_for(static_cast<double>(kind.classes));
    add_of_nodes("outcomes", of_classes,
                 [](const TreeNode& node) { return node.is_leaf() ? node.count : 0; });
    add(kind.is_regression() ? "outcome_mean" : "outcome_class",
        kind.is_regression() ? type_of<double> : of_classes, &Tree::outcomes,
        [](const TreeOutcome& outcome) { return outcome.value; });
    add("outcome_weight", type_of_weights(), &Tree::outcomes,
        [](const TreeOutcome& outcome) { return outcome.weight; });
  }

  /// Returns their bytes.
  double add_to(FileLayout& layout) const {
    layout.small.push_back({"tree_nodes", "tree", node_counts_});
    layout.small.push_back({"tree_outcomes", "tree", outcome_counts_});
    double bytes = 0;
    for (const Field& field : fields_) {
      const int64_t size = runs_of(field).size();
      layout.large.push_back({field.name, {{field.is_of_nodes ? "node" : "outcome", size}}, field.type});
      bytes += static_cast<double>(size * field.type.bytes);
    }
    return bytes;
  }

  void write(Hdf5Writer& writer) const {
    std::vector<std::byte> cells;
    for (const Field& field : fields_) {
      const TreeRuns runs = runs_of(field);
      for (const Range trees : runs.runs(threads_)) {
        const Range all = runs.cells_of(trees);
        if (const int64_t bytes = all.size() * field.type.bytes; bytes > std::ssize(cells))
          cells = large_vector<std::byte>(bytes + bytes / 8);
        run_tasks(threads_, trees.size(), [&](int64_t task) {
          const int64_t tree = trees.begin + task;
          field.fill(trees_[tree], &cells[(runs.cells_of(tree).begin - all.begin) * field.type.bytes]);
        });
        writer.write(field.name, {all}, field.type, cells.data());
      }
    }
  }

 private:
  struct Field {
    const char* name;
    bool is_of_nodes;
    ElementType type;
    std::function<void(const Tree&, std::byte* to)> fill;
  };

  template <class Item>
  std::vector<int64_t> sizes_of(std::vector<Item> Tree::*list) const {
    std::vector<int64_t> sizes(trees_.size());
    std::ranges::transform(trees_, sizes.begin(), [&](const Tree& tree) { return std::ssize(tree.*list); });
    return sizes;
  }

  TreeRuns runs_of(const Field& field) const {
    return TreeRuns(field.is_of_nodes ? node_counts_ : outcome_counts_);
  }

  ElementType type_of_weights() const {
    std::vector<double> largest(trees_.size());
    run_tasks(threads_, std::ssize(trees_), [&](int64_t index) {
      double own = 0;
      for (const TreeOutcome& outcome : trees_[index].outcomes)
        own = outcome.weight == std::trunc(outcome.weight) ? std::max(own, outcome.weight) : INFINITY;
      largest[index] = own;
    });
    return narrowest_for(std::ranges::max(largest));
  }

  template <class Item, class Number>
  void add(const char* name, ElementType type, std::vector<Item> Tree::*list, Number number_of) {
    fields_.push_back({name, std::is_same_v<Item, TreeNode>, type, [=](const Tree& tree, std::byte* to) {
                         ModelNumbers::visit(type, [&]<class T>(T) {
                           std::ranges::transform(
                               tree.*list, reinterpret_cast<T*>(to),
                               [&](const Item& item) { return static_cast<T>(number_of(item)); });
                         });
                       }});
  }

  template <class Number>
  void add_of_nodes(const char* name, ElementType type, Number number_of) {
    add(name, type, &Tree::nodes, number_of);
  }

  const std::vector<Tree>& trees_;
  int threads_;
  std::vector<int64_t> node_counts_;
  std::vector<int64_t> outcome_counts_;
  std::vector<Field> fields_;
};

}  // namespace

void write_model(World& world, const Output& output, const Model& model, int threads) {
  const TreeWriter trees(model, threads);
  FileLayout layout = layout_of(model);
  output.expect_bytes(trees.add_to(layout));
  Hdf5Writer writer = output.open_hdf5(layout);
  if (world.is_root()) trees.write(writer);
  writer.close();
  output.end_with_checksum(threads);
}

}  // namespace rankwise::io
