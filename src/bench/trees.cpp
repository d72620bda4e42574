#include "src/bench/trees.hpp"

#include <map>

#include "comm/partition.hpp"
#include "src/tree/grow.hpp"
#include "src/tree/samples.hpp"

namespace rankwise::tree {
namespace {

constexpr int64_t rows_per_piece = 1 << 18;
constexpr int64_t checked_nodes = 200;
constexpr int64_t most_rows_of_a_checked_node = 100;

template <class Sample>
struct DrawnRows {
  std::vector<std::array<typename Sample::Element, Sample::columns>> cells;
  std::vector<uint32_t> labels;

  DrawnRows(const Context& context, CaseSettings settings, Range rows)
      : cells(rows.size()), labels(rows.size()) {
    const Sample sample(settings.seed, settings.flavour, settings.size);
#pragma omp parallel for num_threads(context.stream().threads())
    for (int64_t row = 0; row < rows.size(); ++row) labels[row] = sample.draw(rows.begin + row, cells[row]);
  }
};

template <class Sample>
Problem problem_of(Algorithm algorithm, int64_t rows) {
  const bool is_id3 = algorithm == Algorithm::id3;
  return {{algorithm, is_id3 ? Criterion::entropy : Criterion::gini},
          rows,
          Sample::classes,
          std::vector<uint8_t>(Sample::columns, is_id3 ? 1 : 0),
          type_of<typename Sample::Element>};
}

struct LabelledRow {
  std::vector<double> cells;
  uint32_t label;
};

/// Gini's or the entropy, times the rows, once they are grouped by `branch(row)`.
template <class Branch>
double impurity(const std::vector<LabelledRow>& rows, Algorithm algorithm, Branch branch) {
  std::map<double, std::map<uint32_t, double>> counts;
  std::map<double, double> sizes;
  for (const LabelledRow& row : rows) {
    ++counts[branch(row)][row.label];
    ++sizes[branch(row)];
  }
  double sum = 0;
  for (const auto& [child, size] : sizes) {
    for (const auto& [label, count] : counts[child])
      sum += count * (algorithm == Algorithm::id3 ? std::log(size / count) : 1 - count / size);
  }
  return sum;
}

/// The child that a row goes to, or -1.
int64_t plain_branch(const Tree& tree, Algorithm algorithm, const Node& node, double value) {
  if (std::isnan(value)) return node.missing;
  if (algorithm == Algorithm::cart) return value > node.threshold ? 1 : 0;
  const auto values = std::span(tree.values).subspan(node.first_child, node.children);
  const auto found = std::ranges::find(values, value);
  return found == values.end() ? -1 : found - values.begin();
}

bool has_no_better_split(const Tree& tree, Algorithm algorithm, const Node& node,
                         const std::vector<LabelledRow>& rows) {
  const double least = impurity(rows, algorithm, [&](const LabelledRow& row) {
    return node.children == 0
               ? 0.0
               : static_cast<double>(plain_branch(tree, algorithm, node, row.cells[node.feature]));
  });
  for (size_t column = 0; column < rows.front().cells.size(); ++column) {
    for (const LabelledRow& last_on_left :
         std::span(rows).first(algorithm == Algorithm::id3 ? 1 : rows.size())) {
      const auto branch = [&](const LabelledRow& row) {
        if (algorithm == Algorithm::id3) return row.cells[column];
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
  TreeTrial(const Context& context, Algorithm algorithm, CaseSettings settings)
      : context_(context),
        settings_(settings),
        problem_(problem_of<Sample>(algorithm, settings.size)),
        own_(settings.own(context.world, problem_.columns())) {
    auto& kinds = problem_.are_categories;
    if (settings.share_of > 1) kinds.erase(kinds.begin() + own_.size(), kinds.end());
    context.device.expect_unplanned("the input");
    cells_ = {context.device, problem_.type, settings.size, own_.size()};
    labels_ = {context.device, settings.size};
    for (const Range rows : Range{0, settings.size}.pieces(rows_per_piece)) {
      const DrawnRows<Sample> drawn(context, settings, rows);
      std::vector<Element> own;
      for (const auto& row : drawn.cells)
        own.insert(own.end(), row.begin() + own_.begin, row.begin() + own_.end);
      context.stream().upload(cells_.block().slice(rows).bytes().template as<Element>(), own.data());
      context.stream().upload(labels_.slice(rows), drawn.labels.data());
    }
    problem_.require_memory(context.world.size(), context.device.memory_left());
  }

  void run() override {
    grown_ = {};
    Attributes attributes(context_.device, problem_.rows, own_, problem_.are_categories,
                          {labels_.span().address(), problem_.classes}, [&](Range columns) {
                            return ColumnSlab{Points::of(cells_.block()), columns.begin - own_.begin};
                          });
    grown_ = grow(context_, problem_, attributes);
  }

  /// All rows are led through the tree and counted, and some small nodes are split in every way.
  bool is_right() const override {
    const Tree tree = grown_.download(context_.stream());
    const Algorithm algorithm = problem_.rules.algorithm;
    const int64_t spacing = ceil_div(tree.size(), checked_nodes);
    std::vector<int64_t> counts(tree.counts.size());
    std::map<int64_t, std::vector<LabelledRow>> rows_of_nodes;
    for (const Range rows : Range{0, problem_.rows}.pieces(rows_per_piece)) {
      const DrawnRows<Sample> drawn(context_, settings_, rows);
#pragma omp parallel for num_threads(context_.stream().threads()) schedule(static, 1024)
      for (int64_t row = 0; row < rows.size(); ++row) {
        const auto& cells = drawn.cells[row];
        int64_t at = 0;
        for (int64_t branch = 0; branch >= 0;) {
          const Node& node = tree.nodes[at];
          if (at % spacing == 0 && tree.rows_of(at) <= most_rows_of_a_checked_node) {
#pragma omp critical
            rows_of_nodes[at].push_back({{cells.begin(), cells.end()}, drawn.labels[row]});
          }
          branch = node.children == 0 ? -1 : plain_branch(tree, algorithm, node, cells[node.feature]);
          if (branch >= 0) at = node.first_child + branch;
        }
#pragma omp atomic
        ++counts[at * tree.classes + drawn.labels[row]];
      }
    }
    for (int64_t cell = std::ssize(counts) - 1; cell >= 0; --cell) {
      const Node& node = tree.nodes[cell / tree.classes];
      for (int64_t child = node.first_child; child < node.first_child + node.children; ++child)
        counts[cell] += counts[child * tree.classes + cell % tree.classes];
    }
    return counts == tree.counts && std::ranges::all_of(rows_of_nodes, [&](const auto& checked) {
             return has_no_better_split(tree, algorithm, tree.nodes[checked.first], checked.second);
           });
  }

 private:
  using Element = typename Sample::Element;

  Context context_;
  CaseSettings settings_;
  Problem problem_;
  Range own_;
  BlockBuffer cells_;
  Buffer<uint32_t> labels_;
  GrownTree grown_{};
};

template <class Sample>
void write_sample(const Context& context, CaseSettings settings, io::Output& output) {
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
    writer.write("labels", {rows}, type_of<uint32_t>, std::as_bytes(std::span(drawn.labels)).data());
  }
  writer.close();
}

template <class Sample>
Case tree_case(std::string name, Algorithm algorithm, int64_t rows, const char* what) {
  return {std::move(name),
          fmt::format("{} to full depth on {} {}", algorithm == Algorithm::id3 ? "ID3" : "CART", rows, what),
          rows,
          most_rows,
          [=](int64_t size) { return problem_of<Sample>(algorithm, size).core_seconds(); },
          [](int64_t size) {
            return static_cast<double>(size) * (Sample::columns * sizeof(typename Sample::Element) + 1);
          },
          [=](const Context& context, int64_t size) {
            const Problem problem = problem_of<Sample>(algorithm, size);
            problem.require_memory(context.world.size(), context.device.memory_limit());
            return problem.describe_plan(context.world.size());
          },
          [=](const Context& context, CaseSettings settings) {
            return std::make_unique<TreeTrial<Sample>>(context, algorithm, settings);
          },
          write_sample<Sample>};
}

}  // namespace

std::vector<Case> cases() {
  return {tree_case<PokerHands>("tree-poker-id3", Algorithm::id3, 1'000'000, "poker hands"),
          tree_case<PokerHands>("tree-poker-cart", Algorithm::cart, 1'000'000, "poker hands"),
          tree_case<NoisyFloats>("tree-floats", Algorithm::cart, 1'000'000, "x 28 float32"),
          tree_case<NoisyFloats>("tree-floats-10m", Algorithm::cart, 10'000'000, "x 28 float32")};
}

}  // namespace rankwise::tree
