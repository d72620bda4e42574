#include "src/tree/model.hpp"

#include <filesystem>

#include "src/io/hdf5_array.hpp"
#include "src/io/seal.hpp"

namespace rankwise::tree {
namespace {

constexpr const char* model_kind = "decision tree";
constexpr int64_t not_text = -1;
// No filter shrinks data by more. It keeps a damaged length from being allocated.
constexpr double best_compression = 1100;

template <class T>
std::vector<T> field_of_nodes(const Tree& tree, T Node::*field) {
  std::vector<T> values(tree.nodes.size());
  std::ranges::transform(tree.nodes, values.begin(), field);
  return values;
}

io::FileLayout layout_of(const Model& model) {
  const io::Schema& schema = model.schema;
  io::TableOrigin origin = schema.values.value_or(io::TableOrigin{});
  origin.names.resize(schema.width);
  for (int64_t feature = std::ssize(origin.positions); feature < schema.width; ++feature)
    origin.positions.push_back(feature);
  std::vector<int64_t> text_counts(schema.width, not_text);
  std::vector<std::string> texts;
  for (const auto& [feature, own] : schema.texts) {
    text_counts[feature] = std::ssize(own);
    texts.insert(texts.end(), own.begin(), own.end());
  }

  const Tree& tree = model.tree;
  io::FileLayout layout{
      {{"classes", "classes", model.classes},
       {"feature_name", "feature", origin.names},
       {"feature_column", "feature", origin.positions},
       {"feature_is_category", "feature",
        std::vector<int64_t>(model.are_categories.begin(), model.are_categories.end())},
       {"feature_texts", "feature", text_counts},
       {"split_feature", "node", field_of_nodes(tree, &Node::feature)},
       {"children", "node", field_of_nodes(tree, &Node::children)},
       {"first_child", "node", field_of_nodes(tree, &Node::first_child)},
       {"missing", "node", field_of_nodes(tree, &Node::missing)},
       {"threshold", "node", field_of_nodes(tree, &Node::threshold)},
       {"value", "node", tree.values}},
      {{"counts", {{"node", tree.size()}, {"classes", tree.classes}}, type_of<int64_t>}},
      {{"model", model_kind},
       {"algorithm", model.algorithm_name()},
       {"criterion", model.criterion_name()},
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

Refusal damaged(const std::string& path, const std::string& cause) {
  return bad_input("{} is a damaged model: {}; copy it again, or train again", path, cause);
}

class ModelReader {
 public:
  explicit ModelReader(const std::string& path)
      : path_(path), datasets_(io::hdf5::open_datasets({path, {}}, {}, true)) {}

  Model read() {
    if (text("model") != model_kind) throw bad_input("{} is not a model; 'tree train' makes one", path_);
    if (const int64_t version = number("format_version"); version != io::format_version) {
      throw bad_input("{} is a model of version {}, and this rankwise reads version {}; upgrade it", path_,
                      version, io::format_version);
    }
    Model model{choice<Algorithm>("algorithm", algorithm_names),
                choice<Criterion>("criterion", criterion_names),
                read_schema(),
                {},
                read_classes(),
                {}};
    for (const int64_t flag : values<int64_t>("feature_is_category", {model.schema.width}))
      model.are_categories.push_back(flag != 0 ? 1 : 0);
    model.schema.labels_are_text = std::holds_alternative<std::vector<std::string>>(model.classes);
    model.tree = read_tree(io::length(model.classes));
    if (const std::string flaw = find_flaw(model); !flaw.empty()) throw damage(flaw);
    return model;
  }

 private:
  Refusal damage(const std::string& cause) const { return damaged(path_, cause); }

  std::string text(const char* name) const { return datasets_.front().file_attribute(name); }

  int64_t number(const char* name) const {
    const std::vector<long double> found = datasets_.front().file_number_attribute(name);
    if (found.size() != 1 || !(std::fabs(found.front()) < 0x1p62L))
      throw damage(fmt::format("the attribute {} is missing or no number", name));
    return static_cast<int64_t>(found.front());
  }

  template <class Choice>
  Choice choice(const char* name, std::span<const char* const> names) const {
    const auto found = std::find(names.begin(), names.end(), text(name));
    if (found == names.end()) throw damage(fmt::format("its {} is unknown", name));
    return static_cast<Choice>(found - names.begin());
  }

  const io::hdf5::Dataset& dataset(const char* name) const {
    const auto found = std::ranges::find(datasets_, name, &io::hdf5::Dataset::name);
    if (found == datasets_.end()) throw damage(fmt::format("/{} is missing", name));
    const double cells = std::accumulate(found->shape.begin(), found->shape.end(), 1.0, std::multiplies());
    if (found->shape.empty() || cells == 0 ||
        8 * cells > best_compression * static_cast<double>(std::filesystem::file_size(path_)))
      throw damage(fmt::format("/{} has an impossible size", name));
    return *found;
  }

  template <class T>
  std::vector<T> values(const char* name, const io::Shape& shape) const {
    const io::hdf5::Dataset& found = dataset(name);
    if (found.shape != shape) throw damage(fmt::format("the size of /{} does not fit the rest", name));
    if constexpr (std::is_same_v<T, std::string>) {
      if (found.holds_text()) return io::hdf5::read_texts(found.handle);
    } else if (found.element_type() == type_of<T>) {
      return io::read_values<T>(*io::hdf5_array(io::hdf5::open_dataset({path_, {name}}, {}), {}),
                                io::whole(shape), 1);
    }
    throw damage(fmt::format("/{} is of the wrong type", name));
  }

  std::vector<std::string> texts_of(const char* name) const {
    return values<std::string>(name, {dataset(name).shape.front()});
  }

  io::Column read_classes() const {
    const io::hdf5::Dataset& found = dataset("classes");
    const io::Shape shape{found.shape.front()};
    if (found.holds_text()) return texts_of("classes");
    if (found.element_type() == type_of<double>) return values<double>("classes", shape);
    return values<int64_t>("classes", shape);
  }

  io::Schema read_schema() const {
    io::Schema schema{path_, dataset("feature_name").shape.front()};
    const io::Shape shape{schema.width};
    io::TableOrigin origin{number("table_columns"), values<int64_t>("feature_column", shape),
                           values<std::string>("feature_name", shape), number("decimal_commas") != 0};
    const std::string label_name = text("label_name");
    if (const int64_t column = number("label_column"); column >= 0 || !label_name.empty())
      schema.labels = {origin.width, {column}, {label_name}};
    if (std::ranges::all_of(origin.names, &std::string::empty)) origin.names.clear();
    if (origin.width != 0 || !origin.names.empty()) schema.values = origin;
    schema.dataset = text("dataset");
    if (const std::string mark = text("decimal_mark"); mark == "." || mark == ",")
      schema.decimal = mark.front();
    if (std::ranges::count(datasets_, "missing_mark", &io::hdf5::Dataset::name) > 0)
      schema.missing = texts_of("missing_mark");

    const std::vector<int64_t> counts = values<int64_t>("feature_texts", shape);
    const std::vector<std::string> texts =
        std::ranges::max(counts) > 0 ? texts_of("text") : std::vector<std::string>();
    auto next = texts.begin();
    for (int64_t feature = 0; feature < schema.width; ++feature) {
      if (counts[feature] == not_text) continue;
      if (counts[feature] < 0 || counts[feature] > texts.end() - next)
        throw damage("/feature_texts does not fit /text");
      schema.texts[feature].assign(next, next + counts[feature]);
      next += counts[feature];
    }
    return schema;
  }

  Tree read_tree(int64_t classes) const {
    const int64_t size = dataset("children").shape.front();
    Tree tree{classes, {}, values<double>("value", {size}), values<int64_t>("counts", {size, classes})};
    tree.nodes.resize(size);
    const auto fill = [&]<class T>(const char* name, T Node::*field) {
      const std::vector<T> stored = values<T>(name, {size});
      for (int64_t node = 0; node < size; ++node) tree.nodes[node].*field = stored[node];
    };
    fill("split_feature", &Node::feature);
    fill("children", &Node::children);
    fill("first_child", &Node::first_child);
    fill("missing", &Node::missing);
    fill("threshold", &Node::threshold);
    return tree;
  }

  std::string path_;
  std::vector<io::hdf5::Dataset> datasets_;
};

}  // namespace

void write_model(World& world, const io::Output& output, const Model& model) {
  const Tree& tree = model.tree;
  output.expect_bytes(8 * static_cast<double>(tree.size() * (tree.classes + 6)));
  io::Hdf5Writer writer = output.open_hdf5(layout_of(model));
  if (world.is_root()) {
    writer.write("counts", io::whole({tree.size(), tree.classes}), type_of<int64_t>,
                 std::as_bytes(std::span(tree.counts)).data());
  }
  writer.close();
  output.seal();
}

Model read_model(const io::Source& source) {
  if (!source.selection.empty())
    throw wrong_usage("a model has nothing to select; give {} alone", source.path);
  if (io::has_broken_seal(source.path))
    throw damaged(source.path, "its checksum does not agree with its bytes");
  if (!io::hdf5::is_hdf5_file(source.path))
    throw bad_input("{} is not HDF5, and so no model; the model comes before the rows", source.path);
  return io::hdf5::reading(source.path, [&] { return ModelReader(source.path).read(); });
}

}  // namespace rankwise::tree
