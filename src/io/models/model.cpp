#include "src/io/models/model.hpp"

#include "rankwise/error.hpp"
#include "src/io/datasets/own_file.hpp"
#include "src/io/writing/file_checksum.hpp"

namespace rankwise::io {
namespace {

constexpr const char* model_kind = "decision tree";
constexpr int64_t not_text = -1;

template <class T>
std::vector<T> field_of_nodes(const Tree& tree, T TreeNode::*field) {
  std::vector<T> values(tree.nodes.size());
  std::ranges::transform(tree.nodes, values.begin(), field);
  return values;
}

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

  const Tree& tree = model.tree();
  FileLayout layout{
      {{"classes", "classes", model.classes},
       {"feature_name", "feature", origin.names},
       {"feature_column", "feature", origin.positions},
       {"feature_is_category", "feature",
        std::vector<int64_t>(model.tree().are_categories.begin(), model.tree().are_categories.end())},
       {"feature_texts", "feature", text_counts},
       {"split_feature", "node", field_of_nodes(tree, &TreeNode::feature)},
       {"children", "node", field_of_nodes(tree, &TreeNode::children)},
       {"first_child", "node", field_of_nodes(tree, &TreeNode::first_child)},
       {"missing", "node", field_of_nodes(tree, &TreeNode::missing)},
       {"threshold", "node", field_of_nodes(tree, &TreeNode::threshold)},
       {"value", "node", tree.values}},
      {{"counts", {{"node", tree.size()}, {"classes", tree.classes}}, type_of<int64_t>}},
      {{"model", model_kind},
       {"algorithm", name_of(model.tree().algorithm)},
       {"criterion", name_of(model.tree().criterion)},
       {"dataset", schema.dataset},
       {"label_name", schema.label_name()},
       {"decimal_mark", schema.decimal ? std::string(1, *schema.decimal) : ""}},
      {{"table_columns", origin.width},
       {"label_column", schema.labels && origin.width > 0 ? schema.labels->positions.front() : -1},
       {"decimal_commas", origin.has_decimal_commas ? 1 : 0}}};
  if (!texts.empty()) layout.small.push_back({"text", "text", texts});
  if (!schema.missing.empty()) layout.small.push_back({"missing_mark", "missing_mark", schema.missing});
  return layout;
}

constexpr const char* model_remedy = "copy it again, or train again";

class ModelReader : OwnFile {
 public:
  explicit ModelReader(const std::string& path) : OwnFile(path, "model", model_remedy), path_(path) {}

  Model read() {
    if (text("model") != model_kind) throw bad_input("{} is not a model; 'tree train' makes one", path_);
    if (const int64_t version = number("format_version"); version != format_version) {
      throw bad_input("{} is a model of version {}, and this rankwise reads version {}; upgrade it", path_,
                      version, format_version);
    }
    Schema schema = read_schema();
    Column classes = column("classes");
    schema.labels_are_text = std::holds_alternative<std::vector<std::string>>(classes);
    Model model{checked(read_tree(length(classes), schema.width)), std::move(schema), std::move(classes)};
    if (const std::string flaw = find_flaw(model); !flaw.empty()) throw damaged(flaw);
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

  TreeModel checked(Tree tree) const {
    try {
      return TreeModel(std::move(tree));
    } catch (const InputError& flaw) {
      throw damaged(flaw.what());
    }
  }

  Tree read_tree(int64_t classes, int64_t columns) const {
    const int64_t size = std::ssize(list<int64_t>("children"));
    Tree tree{classes,
              {},
              values<double>("value", {size}),
              values<int64_t>("counts", {size, classes}),
              choice<TreeAlgorithm>("algorithm", algorithm_names),
              choice<TreeCriterion>("criterion", criterion_names)};
    for (const int64_t flag : values<int64_t>("feature_is_category", {columns}))
      tree.are_categories.push_back(flag != 0 ? 1 : 0);
    tree.nodes.resize(size);
    const auto fill = [&]<class T>(const char* name, T TreeNode::*field) {
      const std::vector<T> stored = values<T>(name, {size});
      for (int64_t node = 0; node < size; ++node) tree.nodes[node].*field = stored[node];
    };
    fill("split_feature", &TreeNode::feature);
    fill("children", &TreeNode::children);
    fill("first_child", &TreeNode::first_child);
    fill("missing", &TreeNode::missing);
    fill("threshold", &TreeNode::threshold);
    return tree;
  }

  std::string path_;
};

}  // namespace

void write_model(World& world, const Output& output, const Model& model) {
  const Tree& tree = model.tree();
  output.expect_bytes(8 * static_cast<double>(tree.size() * (tree.classes + 6)));
  Hdf5Writer writer = output.open_hdf5(layout_of(model));
  if (world.is_root()) {
    writer.write("counts", whole({tree.size(), tree.classes}), type_of<int64_t>,
                 std::as_bytes(std::span(tree.counts)).data());
  }
  writer.close();
  output.end_with_checksum();
}

Model read_model(const Source& source) {
  if (!source.selection.empty())
    throw wrong_usage("a model has nothing to select; give {} alone", source.path);
  if (source.is_pattern()) throw wrong_usage("{} matches several files, and a model is one", source.path);
  if (has_wrong_checksum(source.path))
    throw bad_input("{} is a damaged model: its checksum does not agree with its bytes; {}", source.path,
                    model_remedy);
  if (!hdf5::is_hdf5_file(source.path))
    throw bad_input("{} is not HDF5, and so no model; the model comes before the rows", source.path);
  return ModelReader(source.path).read();
}

}  // namespace rankwise::io
