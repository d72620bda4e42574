#include "rankwise/error.hpp"
#include "src/core/base/large_vector.hpp"
#include "src/core/base/parallel.hpp"
#include "src/io/datasets/own_file.hpp"
#include "src/io/models/model.hpp"
#include "src/io/models/tree_runs.hpp"
#include "src/io/writing/file_checksum.hpp"

namespace rankwise::io {
namespace {

constexpr const char* model_remedy = "copy it again, or train again";

/// A number that does not fit becomes one that no sound tree has.
template <class Field, class Stored>
Field fitted(Stored number) {
  if constexpr (std::is_integral_v<Stored>) {
    if (std::in_range<Field>(number)) return static_cast<Field>(number);
  }
  return std::numeric_limits<Field>::max();
}

class ModelReader : OwnFile {
 public:
  ModelReader(const std::string& path, int threads)
      : OwnFile(path, "model", model_remedy), path_(path), threads_(threads) {}

  Model read() {
    if (text("model") != lone_tree_mark && text("model") != forest_mark)
      throw bad_input("{} is not a model; 'tree train' makes one", path_);
    const int64_t version = number("format_version");
    if (version < 1 || version > model_format_version) {
      throw bad_input("{} is a model of version {}, and this rankwise reads up to version {}; upgrade it",
                      path_, version, model_format_version);
    }
    Schema schema = read_schema();
    TreeKind kind{0,
                  choice<TreeAlgorithm>("algorithm", algorithm_names),
                  choice<TreeCriterion>("criterion", criterion_names),
                  {},
                  text("model") == forest_mark};
    for (const int64_t flag : values<int64_t>("feature_is_category", {schema.width}))
      kind.are_categories.push_back(flag != 0 ? 1 : 0);
    Column classes = kind.is_regression() ? Column(std::vector<int64_t>()) : column("classes");
    kind.classes = length(classes);
    schema.labels_are_text = std::holds_alternative<std::vector<std::string>>(classes);
    Model model{version == 1 ? read_counted_tree(kind) : read_trees(kind), std::move(schema),
                std::move(classes)};
    if (const std::string flaw = find_flaw(model, threads_); !flaw.empty()) throw damaged(flaw);
    return model;
  }

 private:
  template <class Choice>
  Choice choice(const char* name, std::span<const char* const> names) const {
    const auto found = std::find(names.begin(), names.end(), text(name));
    if (found == names.end()) throw damaged(fmt::format("its {} is unknown", name));
    return static_cast<Choice>(found - names.begin());
  }

  Schema read_schema() const {
    Schema schema{path_, std::ssize(list<std::string>("feature_name"))};
    const Shape shape{schema.width};
    TableOrigin origin{number("table_columns"), values<int64_t>("feature_column", shape),
                       values<std::string>("feature_name", shape), number("decimal_commas") != 0};
    const std::string label_name = text("label_name");
    if (const int64_t column = number("label_column"); column >= 0 || !label_name.empty())
      schema.labels = {origin.width, {column}, {label_name}};
    if (std::ranges::all_of(origin.names, &std::string::empty)) origin.names.clear();
    if (origin.width != 0 || !origin.names.empty()) schema.values = origin;
    schema.dataset = text("dataset");
    if (const std::string mark = text("decimal_mark"); mark == "." || mark == ",")
      schema.decimal = mark.front();
    if (has("missing_mark")) schema.missing = list<std::string>("missing_mark");

    const std::vector<int64_t> counts = values<int64_t>("feature_texts", shape);
    const std::vector<std::string> texts =
        std::ranges::max(counts) > 0 ? list<std::string>("text") : std::vector<std::string>();
    auto next = texts.begin();
    for (int64_t feature = 0; feature < schema.width; ++feature) {
      if (counts[feature] == not_text) continue;
      if (counts[feature] < 0 || counts[feature] > texts.end() - next)
        throw damaged("/feature_texts does not fit /text");
      schema.texts[feature].assign(next, next + counts[feature]);
      next += counts[feature];
    }
    return schema;
  }

  TreeModel checked(const TreeKind& kind) {
    try {
      return {kind, std::exchange(trees_, {}), threads_};
    } catch (const InputError& flaw) {
      throw damaged(flaw.what());
    }
  }

  /// Of each tree, where they must add up to the length of `whole`.
  std::vector<int64_t> sizes_of_trees(const char* name, const char* whole) const {
    std::vector<int64_t> sizes = list<int64_t>(name);
    int64_t left = dataset(whole)->shape.front();
    if (!std::ranges::all_of(sizes,
                             [&](int64_t size) { return size > 0 && size <= left && (left -= size) >= 0; }) ||
        left != 0)
      throw damaged(fmt::format("the size of /{} does not fit the rest", whole));
    return sizes;
  }

  /// Calls `take(item, number)` for each item in that list of each tree.
  template <class Item, class Take>
  void fill(const char* name, const TreeRuns& runs, std::vector<Item> Tree::*list, Take take) {
    const DatasetPointer stored = dataset(name);
    if (stored->shape != Shape{runs.size()})
      throw damaged(fmt::format("the size of /{} does not fit the rest", name));
    if (stored->holds != Dataset::Holds::numbers ||
        std::ranges::count(ModelNumbers::members, stored->type) == 0)
      throw damaged(fmt::format("/{} is of the wrong type", name));
    const ArrayPointer array = stored->numbers();
    for (const Range trees : runs.runs(threads_)) {
      const Range all = runs.cells_of(trees);
      if (const int64_t bytes = all.size() * stored->type.bytes; bytes > std::ssize(cells_))
        cells_ = large_vector<std::byte>(bytes + bytes / 8);
      array->read({all}, cells_.data(), threads_);
      run_tasks(threads_, trees.size(), [&](int64_t task) {
        const Range own = runs.cells_of(trees.begin + task);
        std::vector<Item>& items = trees_[trees.begin + task].*list;
        if (items.empty()) items = large_vector<Item>(own.size());
        ModelNumbers::visit(stored->type, [&]<class T>(T) {
          const T* next = reinterpret_cast<const T*>(cells_.data()) + (own.begin - all.begin);
          for (Item& item : items) take(item, *next++);
        });
      });
    }
  }

  /// The leaves still lack their outcomes.
  void read_nodes(const TreeKind& kind, const TreeRuns& runs) {
    fill("children", runs, &Tree::nodes,
         [](TreeNode& node, auto number) { node.count = fitted<uint32_t>(number); });
    fill("split_feature", runs, &Tree::nodes, [](TreeNode& node, auto number) {
      node.feature = node.count == 0 ? -1 : number < 0 ? INT32_MAX : fitted<int32_t>(number);
    });
    fill("first_child", runs, &Tree::nodes,
         [](TreeNode& node, auto number) { node.first = fitted<uint32_t>(number); });
    fill("missing", runs, &Tree::nodes,
         [](TreeNode& node, auto number) { node.missing = fitted<int32_t>(number); });
    fill("threshold", runs, &Tree::nodes,
         [](TreeNode& node, auto number) { node.threshold = static_cast<double>(number); });
    if (kind.algorithm == TreeAlgorithm::id3)
      fill("value", runs, &Tree::values,
           [](double& value, auto number) { value = static_cast<double>(number); });
  }

  TreeModel read_trees(const TreeKind& kind) {
    const std::vector<int64_t> node_counts = sizes_of_trees("tree_nodes", "children");
    const std::vector<int64_t> outcome_counts = sizes_of_trees("tree_outcomes", "outcome_weight");
    if (outcome_counts.size() != node_counts.size())
      throw damaged("the size of /tree_outcomes does not fit the rest");
    trees_.resize(node_counts.size());
    const TreeRuns nodes(node_counts);
    const TreeRuns outcomes(outcome_counts);
    read_nodes(kind, nodes);
    fill("outcomes", nodes, &Tree::nodes, [](TreeNode& node, auto number) {
      node.count = node.is_leaf() ? fitted<uint32_t>(number) : node.count;
    });
    fill(kind.is_regression() ? "outcome_mean" : "outcome_class", outcomes, &Tree::outcomes,
         [](TreeOutcome& outcome, auto number) { outcome.value = static_cast<double>(number); });
    fill("outcome_weight", outcomes, &Tree::outcomes,
         [](TreeOutcome& outcome, auto number) { outcome.weight = static_cast<double>(number); });
    run_tasks(threads_, std::ssize(trees_), [&](int64_t index) {
      uint32_t next = 0;
      for (TreeNode& node : trees_[index].nodes) {
        node.first = node.is_leaf() ? next : node.first;
        next += node.is_leaf() ? node.count : 0;
      }
    });
    return checked(kind);
  }

  /// Format 1 has one tree, and `/counts` [node][class] in place of the outcomes.
  TreeModel read_counted_tree(const TreeKind& kind) {
    const int64_t size = std::max<int64_t>(dataset("children")->shape.front(), 1);
    const std::vector<int64_t> counts = values<int64_t>("counts", {size, kind.classes});
    const auto outcomes_of = [&](int64_t node) {
      std::vector<TreeOutcome> outcomes;
      for (int64_t label = 0; label < kind.classes; ++label) {
        if (const int64_t count = counts[node * kind.classes + label]; count != 0)
          outcomes.push_back({static_cast<double>(label), static_cast<double>(count)});
      }
      return outcomes;
    };
    trees_.resize(1);
    read_nodes(kind, TreeRuns({size}));
    Tree& tree = trees_.front();
    for (int64_t index = 0; index < size; ++index) {
      TreeNode& node = tree.nodes[index];
      if (!node.is_leaf()) continue;
      node.first = tree.outcomes.size();
      std::ranges::copy(outcomes_of(index), std::back_inserter(tree.outcomes));
      node.count = tree.outcomes.size() - node.first;
    }
    TreeModel model = checked(kind);
    const NodeOutcomes sums(model.trees().front(), false);
    for (int64_t index = 0; index < size; ++index) {
      if (!std::ranges::equal(std::as_bytes(sums.of(index)),
                              std::as_bytes(std::span<const TreeOutcome>(outcomes_of(index)))))
        throw damaged(fmt::format("the counts below node {} do not add up", index));
    }
    return model;
  }

  std::string path_;
  int threads_;
  std::vector<Tree> trees_;
  std::vector<std::byte> cells_;
};

}  // namespace

Model read_model(const Source& source, int threads) {
  if (!source.selection.empty())
    throw wrong_usage("a model has nothing to select; give {} alone", source.path);
  if (source.is_pattern()) throw wrong_usage("{} matches several files, and a model is one", source.path);
  if (has_wrong_checksum(source.path, threads))
    throw bad_input("{} is a damaged model: its checksum does not agree with its bytes; {}", source.path,
                    model_remedy);
  if (!hdf5::is_hdf5_file(source.path))
    throw bad_input("{} is not HDF5, and so no model; the model comes before the rows", source.path);
  return ModelReader(source.path, threads).read();
}

}  // namespace rankwise::io
