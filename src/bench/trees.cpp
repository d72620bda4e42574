#include "src/bench/trees.hpp"

#include <map>
#include <numeric>

#include "comm/partition.hpp"
#include "src/bench/tree_samples.hpp"

namespace rankwise::tree {
namespace {

constexpr int64_t rows_per_piece = 1 << 18;
constexpr int64_t checked_nodes = 200;
constexpr int64_t most_rows_of_a_checked_node = 100;

template <class Sample>
struct DrawnRows {
  std::vector<std::array<typename Sample::Element, Sample::columns>> cells;
  std::vector<uint8_t> labels;

  DrawnRows(const JobContext& context, CaseSettings settings, Range rows)
      : cells(rows.size()), labels(rows.size()) {
    const Sample sample(settings.seed, settings.flavour, settings.size);
#pragma omp parallel for num_threads(context.stream().threads())
    for (int64_t row = 0; row < rows.size(); ++row) labels[row] = sample.draw(rows.begin + row, cells[row]);
  }
};

/// With the weight of each class in each node.
struct CountedTree : Tree {
  int64_t classes;
  std::vector<int64_t> counts;

  CountedTree(const Tree& tree, int64_t class_count)
      : Tree(tree), classes(class_count), counts(size() * classes) {
    const NodeOutcomes all(tree, false);
    for (int64_t node = 0; node < size(); ++node) {
      for (const auto& [label, weight] : all.of(node))
        counts[node * classes + std::llround(label)] = std::llround(weight);
    }
  }

  int64_t rows_of(int64_t node) const {
    return std::reduce(&counts[node * classes], &counts[node * classes] + classes);
  }
};

struct LabelledRow {
  std::vector<double> cells;
  uint32_t label;
};

double impurity_of_class(TreeAlgorithm algorithm, double count, double rows) {
  return count * (algorithm == TreeAlgorithm::id3 ? std::log(rows / count) : 1 - count / rows);
}

/// Gini's or the entropy, times the rows, once they are grouped by `branch(row)`.
template <class Branch>
double impurity(const std::vector<LabelledRow>& rows, TreeAlgorithm algorithm, Branch branch) {
  std::map<double, std::map<uint32_t, double>> counts;
  std::map<double, double> sizes;
  for (const LabelledRow& row : rows) {
    ++counts[branch(row)][row.label];
    ++sizes[branch(row)];
  }
  double sum = 0;
  for (const auto& [child, size] : sizes) {
    for (const auto& [label, count] : counts[child]) sum += impurity_of_class(algorithm, count, size);
  }
  return sum;
}

/// The child that a row goes to, or -1.
int64_t plain_branch(const CountedTree& tree, TreeAlgorithm algorithm, const TreeNode& node, double value) {
  if (std::isnan(value)) return node.missing;
  if (algorithm == TreeAlgorithm::cart) return value > node.threshold ? 1 : 0;
  const auto values = std::span(tree.values).subspan(node.first, node.children());
  const auto found = std::ranges::find(values, value);
  return found == values.end() ? -1 : found - values.begin();
}

/// The same, from the counts of a node's children, or from its own if it has none.
double impurity_after(const CountedTree& tree, TreeAlgorithm algorithm, int64_t at) {
  const TreeNode& node = tree.nodes[at];
  const Range parts =
      node.children() == 0 ? Range{at, at + 1} : Range{0, node.children()}.shifted(node.first);
  double sum = 0;
  for (int64_t cell = parts.begin * tree.classes; cell < parts.end * tree.classes; ++cell) {
    if (tree.counts[cell] > 0)
      sum += impurity_of_class(algorithm, static_cast<double>(tree.counts[cell]),
                               static_cast<double>(tree.rows_of(cell / tree.classes)));
  }
  return sum;
}

/// Those that are small enough to be split in every way.
std::vector<int64_t> nodes_to_check(const CountedTree& tree) {
  std::vector<int64_t> nodes;
  for (int64_t at = 0; at < tree.size(); at += ceil_div(tree.size(), checked_nodes)) {
    if (tree.rows_of(at) <= most_rows_of_a_checked_node) nodes.push_back(at);
  }
  return nodes;
}

/// Only rows that are all alike may end in one.
bool is_large_mixed_leaf(const CountedTree& tree, int64_t at) {
  if (tree.nodes[at].children() > 0) return false;
  const int64_t rows = tree.rows_of(at);
  return rows > most_rows_of_a_checked_node &&
         std::ranges::max(std::span(tree.counts).subspan(at * tree.classes, tree.classes)) < rows;
}

bool has_no_better_split(TreeAlgorithm algorithm, double least, const std::vector<LabelledRow>& rows) {
  for (size_t column = 0; column < rows.front().cells.size(); ++column) {
    for (const LabelledRow& last_on_left :
         std::span(rows).first(algorithm == TreeAlgorithm::id3 ? 1 : rows.size())) {
      const auto branch = [&](const LabelledRow& row) {
        if (algorithm == TreeAlgorithm::id3) return row.cells[column];
        return row.cells[column] <= last_on_left.cells[column] ? 0.0 : 1.0;
      };
      if (impurity(rows, algorithm, branch) < least - 1e-7) return false;
    }
  }
  return true;
}

template <class Sample>
class TreeTrial final : public Trial {
 public:
  TreeTrial(Context& context, const TreeOptions& options, CaseSettings settings)
      : library_(context),
        context_(machine_of(context)),
        settings_(settings),
        options_(options),
        own_(own_share(context_, settings.size)),
        cells_(context_, type_of<Element>, own_.size(), Sample::columns),
        labels_(context_, type_of<uint8_t>, own_.size()) {
    for (const Range rows : own_.pieces(rows_per_piece)) {
      const DrawnRows<Sample> drawn(context_, settings, rows);
      const Range places = rows.shifted(-own_.begin);
      context_.stream().upload(cells_.block().slice(places).bytes(),
                               std::as_bytes(std::span(drawn.cells)).data());
      context_.stream().upload(labels_.block().slice(places).bytes(),
                               std::as_bytes(std::span(drawn.labels)).data());
    }
  }

  void run() override {
    model_.reset();
    model_ = train_tree(library_, cells_.view(), labels_.view(), options_);
  }

  std::optional<double> accuracy() const override { return model_->scores().out_of_bag; }

  /// Of the last tree: the counts, the number of large mixed leaves, and the impurity that some small nodes
  /// leave.
  Figures sample() const override {
    const CountedTree tree = last_tree();
    Figures figures(tree.counts.begin(), tree.counts.end());
    figures.push_back(0);
    for (int64_t at = 0; at < tree.size(); ++at) figures.back() += is_large_mixed_leaf(tree, at) ? 1 : 0;
    for (const int64_t at : checked_nodes_of(tree)) figures.push_back(impurity_after(tree, algorithm_, at));
    return figures;
  }

  bool accepts(const Figures& figures) const override {
    const CountedTree tree = last_tree();
    const Walk walk = walk_all_rows(tree);
    if (figures.size() != walk.counts.size() + 1 + walk.rows_of_nodes.size() ||
        !std::equal(walk.counts.begin(), walk.counts.end(), figures.begin()))
      return false;
    auto next = figures.begin() + std::ssize(walk.counts);
    const auto has_rows_alike = [](const auto& leaf) { return leaf.second.has_value(); };
    return *next++ == std::ranges::count_if(walk.cells_of_mixed_leaves, has_rows_alike) &&
           std::ranges::all_of(walk.rows_of_nodes, [&](const auto& node) {
             return has_no_better_split(algorithm_, static_cast<double>(*next++), node.second);
           });
  }

 private:
  using Element = typename Sample::Element;
  using Cells = std::array<Element, Sample::columns>;

  /// What leading every row through a tree finds.
  struct Walk {
    std::vector<int64_t> counts;
    std::map<int64_t, std::vector<LabelledRow>> rows_of_nodes = {};
    /// Nothing for a leaf whose rows differ.
    std::map<int64_t, std::optional<Cells>> cells_of_mixed_leaves = {};

    void end_in_mixed_leaf(int64_t at, const Cells& cells) {
      const auto are_alike = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
      std::optional<Cells>& common = cells_of_mixed_leaves.try_emplace(at, cells).first->second;
      if (common && !std::ranges::equal(*common, cells, are_alike)) common.reset();
    }
  };

  CountedTree last_tree() const { return {model_->trees().back(), Sample::classes}; }
  /// The best split of a forest's node depends on the columns that it has drawn.
  std::vector<int64_t> checked_nodes_of(const CountedTree& tree) const {
    return options_.forest ? std::vector<int64_t>() : nodes_to_check(tree);
  }

  /// How often the last tree has each row.
  std::vector<uint8_t> repeats() const {
    std::vector<uint8_t> all(settings_.size, options_.forest ? 0 : 1);
    for (int64_t draw = 0; options_.forest && draw < settings_.size; ++draw) {
      const uint64_t seed = random_bits(options_.forest->seed, 2 * (options_.forest->trees - 1));
      ++all[static_cast<size_t>(uint128{random_bits(seed, draw)} * settings_.size >> 64)];
    }
    return all;
  }

  Walk walk_all_rows(const CountedTree& tree) const {
    Walk walk{std::vector<int64_t>(tree.counts.size())};
    std::vector<int64_t>& counts = walk.counts;
    const std::vector<uint8_t> weights = repeats();
    std::vector<bool> is_checked(tree.size());
    for (const int64_t at : checked_nodes_of(tree)) is_checked[at] = true;
    for (const Range rows : Range{0, settings_.size}.pieces(rows_per_piece)) {
      const DrawnRows<Sample> drawn(context_, settings_, rows);
#pragma omp parallel for num_threads(context_.stream().threads()) schedule(static, 1024)
      for (int64_t row = 0; row < rows.size(); ++row) {
        if (weights[rows.begin + row] == 0) continue;
        const Cells& cells = drawn.cells[row];
        int64_t at = 0;
        for (int64_t branch = 0; branch >= 0;) {
          const TreeNode& node = tree.nodes[at];
          if (is_checked[at]) {
#pragma omp critical
            walk.rows_of_nodes[at].push_back({{cells.begin(), cells.end()}, drawn.labels[row]});
          }
          branch = node.children() == 0 ? -1 : plain_branch(tree, algorithm_, node, cells[node.feature]);
          if (branch >= 0) at = node.first + branch;
        }
        if (is_large_mixed_leaf(tree, at)) {
#pragma omp critical
          walk.end_in_mixed_leaf(at, cells);
        }
#pragma omp atomic
        counts[at * tree.classes + drawn.labels[row]] += weights[rows.begin + row];
      }
    }
    for (int64_t cell = std::ssize(counts) - 1; cell >= 0; --cell) {
      const TreeNode& node = tree.nodes[cell / tree.classes];
      for (int64_t child = node.first; child < node.first + node.children(); ++child)
        counts[cell] += counts[child * tree.classes + cell % tree.classes];
    }
    return walk;
  }

  Context& library_;
  JobContext context_;
  CaseSettings settings_;
  TreeOptions options_;
  TreeAlgorithm algorithm_ = options_.algorithm;
  Range own_;
  DeviceRows cells_;
  DeviceRows labels_;
  std::optional<TreeModel> model_;
};

template <class Sample>
void write_sample(const JobContext& context, CaseSettings settings, io::Output& output) {
  const ElementType type = type_of<typename Sample::Element>;
  io::Hdf5Writer writer =
      output.open_hdf5({{},
                        {{"values", {{"row", settings.size}, {"column", Sample::columns}}, type},
                         {"labels", {{"row", settings.size}}, type_of<uint8_t>}}});
  const Range own = Partition(settings.size, context.world.size()).share(context.world.rank());
  for (const Range rows : own.pieces(rows_per_piece)) {
    const auto phase = context.during(Phase::compute);
    const DrawnRows<Sample> drawn(context, settings, rows);
    writer.write("values", {rows, {0, Sample::columns}}, type, std::as_bytes(std::span(drawn.cells)).data());
    writer.write("labels", {rows}, type_of<uint8_t>, std::as_bytes(std::span(drawn.labels)).data());
  }
  writer.close();
}

template <class Sample>
Case tree_case(std::string name, TreeOptions options, int64_t rows, const char* what) {
  const bool is_id3 = options.algorithm == TreeAlgorithm::id3;
  const int64_t trees = options.forest ? options.forest->trees : 0;
  options.classes = Sample::classes;
  return {std::move(name),
          fmt::format("{} to full depth on {} {}",
                      trees > 0 ? counted(trees, "tree")
                      : is_id3  ? "ID3"
                                : "CART",
                      rows, what),
          rows,
          std::numeric_limits<int32_t>::max(),
          [=](int64_t size) {
            return static_cast<double>(size * Sample::columns) * (trees > 0
                                                                      ? 6e-8 * static_cast<double>(trees)
                                                                  : is_id3 ? 8e-8
                                                                           : 3.2e-7);
          },
          [](int64_t size) {
            return static_cast<double>(size) * (Sample::columns * sizeof(typename Sample::Element) + 1);
          },
          [=](Context& context, CaseSettings settings) {
            BlankSource cells(type_of<typename Sample::Element>, {settings.size, Sample::columns});
            BlankSource labels(type_of<uint8_t>, {settings.size});
            train_tree(context, cells, labels, options);
          },
          [=](Context& context, CaseSettings settings) {
            return std::make_unique<TreeTrial<Sample>>(context, options, settings);
          },
          write_sample<Sample>};
}

}  // namespace

std::vector<Case> cases() {
  return {tree_case<PokerHands>("tree-poker-id3", {TreeAlgorithm::id3}, 1'000'000, "poker hands"),
          tree_case<PokerHands>("tree-poker-cart", {}, 1'000'000, "poker hands"),
          tree_case<NoisyFloats>("tree-floats", {}, 1'000'000, "x 28 float32"),
          tree_case<NoisyFloats>("tree-floats-10m", {}, 10'000'000, "x 28 float32"),
          tree_case<NoisyFloats>("forest", {.forest = ForestOptions()}, 1'000'000, "x 28 float32")};
}

}  // namespace rankwise::tree
