// A leaf of that operator adds to one output only. So a tree is written once for the first outcomes of its
// leaves, again as far as it leads to second ones, and so on.
#include "src/io/models/onnx.hpp"

#include <nlohmann/json.hpp>
#include <protozero/pbf_writer.hpp>

#include "build_info.hpp"

namespace rankwise::io {
namespace {

using Message = protozero::pbf_writer;

/// The numbers of onnx.proto.
namespace onnx {
enum ModelField : uint32_t {
  ir_version = 1,
  producer_name,
  producer_version,
  graph = 7,
  opset_import,
  metadata_props = 14
};
enum PairField : uint32_t {
  first = 1,
  second
};  ///< Of an operator set, an entry of metadata, a value, and its type.
enum GraphField : uint32_t { node = 1, graph_name, graph_input = 11, graph_output };
enum NodeField : uint32_t { input = 1, output, op_type = 4, attribute, domain = 7 };
enum AttributeField : uint32_t {
  attribute_name = 1,
  integer = 3,
  tensor = 5,
  integers = 8,
  attribute_type = 20
};
enum TensorField : uint32_t { dims = 1, data_type, raw_data = 9 };
enum AttributeType : int32_t { of_integer = 2, of_tensor = 4, of_integers = 7 };
enum DataType : int32_t { uint8 = 2, float64 = 11 };
enum Mode : uint8_t { at_most = 0, equal = 4 };
}  // namespace onnx

/// The attributes of the operator.
class OnnxTrees {
 public:
  explicit OnnxTrees(const Model& model)
      : kind_(model.kind()), trees_(static_cast<double>(model.trees().size())) {
    for (const Tree& tree : model.trees()) {
      std::vector<uint32_t> most(tree.size());  // outcomes, of any leaf below
      for (int64_t index = tree.size() - 1; index >= 0; --index) {
        const TreeNode& node = tree.nodes[index];
        most[index] = node.is_leaf() ? node.count : std::max(most[node.first], most[node.first + 1]);
      }
      const NodeOutcomes outcomes(tree, kind_.is_regression());
      for (uint32_t place = 0; place < most.front(); ++place) add_copy(tree, outcomes, most, place);
    }
  }

  void write(Message& node) const {
    const auto start = [&](const char* name, onnx::AttributeType type) {
      Message attribute(node, onnx::attribute);
      attribute.add_string(onnx::attribute_name, name);
      attribute.add_int32(onnx::attribute_type, type);
      return attribute;
    };
    const auto add_list = [&](const char* name, const auto& list) {
      start(name, onnx::of_integers).add_packed_int64(onnx::integers, list.begin(), list.end());
    };
    const auto add_tensor = [&]<class T>(const char* name, const std::vector<T>& list) {
      Message attribute = start(name, onnx::of_tensor);
      Message tensor(attribute, onnx::tensor);
      tensor.add_int64(onnx::dims, std::ssize(list));
      tensor.add_int32(onnx::data_type, sizeof(T) == 1 ? onnx::uint8 : onnx::float64);
      tensor.add_bytes(onnx::raw_data, reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T));
    };
    start("n_targets", onnx::of_integer).add_int64(onnx::integer, std::max<int64_t>(kind_.classes, 1));
    add_list("tree_roots", roots_);
    add_list("nodes_featureids", features_);
    add_tensor("nodes_splits", thresholds_);
    add_tensor("nodes_modes", modes_);
    add_list("nodes_missing_value_tracks_true", missing_go_left_);
    add_list("nodes_truenodeids", children_[0]);
    add_list("nodes_trueleafs", are_leaves_[0]);
    add_list("nodes_falsenodeids", children_[1]);
    add_list("nodes_falseleafs", are_leaves_[1]);
    add_list("leaf_targetids", targets_);
    add_tensor("leaf_weights", shares_);
  }

 private:
  /// A root that is a leaf becomes a split with that leaf on both sides.
  void add_copy(const Tree& tree, const NodeOutcomes& outcomes, const std::vector<uint32_t>& most,
                uint32_t place) {
    // A message of Protocol Buffers ends at 2 GiB, and a split with its leaf takes up to about 45 bytes.
    constexpr size_t most_splits = 45'000'000;
    const auto first = static_cast<int32_t>(features_.size());
    roots_.push_back(first);
    std::vector<int64_t> splits{0};
    for (size_t index = 0; index < splits.size(); ++index) {
      if (features_.size() == most_splits)
        throw out_of_resources("an ONNX file holds up to {} splits; train fewer or smaller trees",
                               most_splits);
      const TreeNode& node = tree.nodes[splits[index]];
      const bool takes_all = std::isnan(node.threshold);
      features_.push_back(std::max(node.feature, 0));
      thresholds_.push_back(takes_all ? INFINITY : node.threshold);
      modes_.push_back(!takes_all && kind_.are_categories[node.feature] != 0 ? onnx::equal : onnx::at_most);
      missing_go_left_.push_back(node.missing == 0 ? 1 : 0);
      for (const int side : {0, 1}) {
        const int64_t child = node.is_leaf() ? 0 : node.first + side;
        const bool ends = tree.nodes[child].is_leaf() || most[child] <= place;
        are_leaves_[side].push_back(ends ? 1 : 0);
        children_[side].push_back(static_cast<int32_t>(ends ? shares_.size() : first + splits.size()));
        ends ? add_leaf(outcomes, child, most[child] > place ? place : -int64_t{1}) : splits.push_back(child);
      }
    }
  }

  /// With a negative `place` it adds nothing.
  void add_leaf(const NodeOutcomes& outcomes, int64_t leaf, int64_t place) {
    const TreeOutcome outcome = place < 0 ? TreeOutcome() : outcomes.of(leaf)[place];
    targets_.push_back(kind_.is_regression() ? 0 : static_cast<int32_t>(outcome.value));
    shares_.push_back(
        place < 0
            ? 0
            : (kind_.is_regression() ? outcome.value : outcome.weight / outcomes.weight_of(leaf)) / trees_);
  }

  const TreeKind& kind_;
  double trees_;
  std::vector<int32_t> roots_;
  std::vector<int32_t> features_;
  std::vector<double> thresholds_;
  std::vector<uint8_t> modes_;
  std::vector<uint8_t> missing_go_left_;
  std::array<std::vector<int32_t>, 2> children_;
  std::array<std::vector<uint8_t>, 2> are_leaves_;
  std::vector<int32_t> targets_;
  std::vector<double> shares_;
};

/// As float64 [rows, width].
void declare_matrix(Message value, const char* name, int64_t width) {
  value.add_string(onnx::first, name);
  Message type(value, onnx::second);
  Message tensor(type, onnx::first);
  tensor.add_int32(onnx::first, onnx::float64);
  Message shape(tensor, onnx::second);
  Message(shape, onnx::first).add_string(onnx::second, "rows");
  Message(shape, onnx::first).add_int64(onnx::first, width);
}

/// What a service needs in order to make the input and to read the output.
std::map<std::string, nlohmann::json> metadata_of(const Model& model) {
  std::map<std::string, nlohmann::json> entries{{"categories", nlohmann::json::object()}};
  for (int64_t feature = 0; feature < model.schema.width; ++feature)
    entries["features"].push_back(model.schema.name(feature));
  for (const auto& [feature, texts] : model.schema.texts)
    entries["categories"][model.schema.name(feature)] = texts;
  if (!model.schema.missing.empty()) entries["missing"] = model.schema.missing;
  if (!model.kind().is_regression())
    std::visit([&](const auto& classes) { entries["classes"] = classes; }, model.classes);
  return entries;
}

}  // namespace

std::string as_onnx(const Model& model) {
  constexpr const char* operators = "ai.onnx.ml";
  if (model.kind().algorithm == TreeAlgorithm::id3)
    throw bad_input("{} was grown by id3, and ONNX has only splits in two; train it with cart",
                    model.schema.label);
  std::string bytes;
  Message file(bytes);
  file.add_int64(onnx::ir_version, 10);
  file.add_string(onnx::producer_name, "rankwise");
  file.add_string(onnx::producer_version, version);
  for (const auto& [domain, number] : {std::pair("", 21), {operators, 5}}) {
    Message set(file, onnx::opset_import);
    set.add_string(onnx::first, domain);
    set.add_int64(onnx::second, number);
  }
  for (const auto& [key, value] : metadata_of(model)) {
    Message entry(file, onnx::metadata_props);
    entry.add_string(onnx::first, key);
    entry.add_string(onnx::second, value.dump());
  }

  const char* const answer = model.kind().is_regression() ? "prediction" : "probabilities";
  const OnnxTrees trees(model);
  Message graph(file, onnx::graph);
  graph.add_string(onnx::graph_name, model.kind().is_forest ? forest_mark : lone_tree_mark);
  declare_matrix({graph, onnx::graph_input}, "features", model.schema.width);
  declare_matrix({graph, onnx::graph_output}, answer, std::max<int64_t>(model.kind().classes, 1));
  Message node(graph, onnx::node);
  node.add_string(onnx::input, "features");
  node.add_string(onnx::output, answer);
  node.add_string(onnx::op_type, "TreeEnsemble");
  node.add_string(onnx::domain, operators);
  trees.write(node);
  node.commit();
  graph.commit();
  return bytes;
}

}  // namespace rankwise::io
