// rankwise/tree.hpp.
#include "rankwise/tree.hpp"

#include <fmt/ranges.h>

#include <mutex>
#include <numeric>

#include "rankwise/error.hpp"
#include "src/core/base/widening.hpp"
#include "src/core/library/agreement.hpp"
#include "src/core/library/result_writer.hpp"
#include "src/tree/flaws.hpp"
#include "src/tree/lists_on_gpu.hpp"
#include "src/tree/predict.hpp"
#include "src/tree/train.hpp"

namespace rankwise {
namespace {

void write_shares(ResultWriter& results, const Tree& tree, Range rows, const std::vector<int64_t>& ends,
                  int threads) {
  constexpr int64_t shares_at_once = 1 << 20;
  for (const Range some : rows.pieces(ceil_div(shares_at_once, tree.classes))) {
    std::vector<double> shares(some.size() * tree.classes);
#pragma omp parallel for num_threads(threads)
    for (int64_t row = some.begin; row < some.end; ++row) {
      const int64_t node = ends[row - rows.begin];
      const auto all = static_cast<double>(tree.rows_of(node));
      std::ranges::transform(tree.counts_of(node), &shares[(row - some.begin) * tree.classes],
                             [&](int64_t count) { return static_cast<double>(count) / all; });
    }
    results.write("probabilities", {some, {0, tree.classes}}, shares.data());
  }
}

}  // namespace

struct TreeModel::State {
  std::vector<int64_t> labels;
  mutable Tree tree;
  mutable std::optional<tree::ListsOnGpu> on_gpu;
  mutable std::once_flag is_downloaded;
};

TreeModel train_tree(Context& context, const Input& rows, const Input& labels, const TreeOptions& options) {
  Session& session = *Session::of(context);
  const std::string request = fmt::format(
      "train_tree, algorithm {}, criterion {}, max_depth {}, min_samples {} and {}, classes {}, categorical "
      "[{}]",
      static_cast<int>(options.algorithm), options.criterion ? static_cast<int>(*options.criterion) : -1,
      options.max_depth.value_or(-1), options.min_samples_split, options.min_samples_leaf,
      options.classes.value_or(0), fmt::join(options.categorical, " "));
  return TreeModel(session.call(request, [&] {
    const tree::Rules rules = tree::rules_of(options);
    InputArray points = InputArray::of_points(session, rows, "rows");
    points.require_rows();
    InputArray given_labels = InputArray::of_rows(session, labels, "labels");
    given_labels.require_one_for_each_row_of(points);
    tree::Problem problem = tree::state_problem(rules, points.description(), options.categorical);
    const JobContext job = session.start(problem.core_seconds());
    problem.type = coordinate_type(points.description());
    problem.require_memory(job.world.size(), job.device.memory_limit());
    session.announce_plan(fmt::format("method: {} by {}\n{}", name_of(rules.algorithm),
                                      name_of(rules.criterion), problem.describe_plan(job.world.size())));

    points.gather(session, {{{0, problem.rows}, problem.own_columns(job.world)}},
                  problem.spare_bytes(job.world.size(), job.device.memory_limit()) / 4);
    points.array = as_coordinates(std::move(points.array));
    const tree::DeviceLabels encoded = tree::load_labels(session, std::move(given_labels), options.classes);
    problem.classes = std::ssize(encoded.classes);
    const tree::GrownTree grown =
        tree::train(job, problem, *points.array, encoded.of_rows, options.categorical);

    auto state = std::make_shared<TreeModel::State>();
    if (points.location == Location::gpu) {
      state->on_gpu.emplace(job.stream(), grown, rules.algorithm == TreeAlgorithm::id3);
    } else {
      state->tree = grown.download(job.stream());
    }
    state->labels = encoded.classes;
    state->tree.classes = problem.classes;
    state->tree.algorithm = rules.algorithm;
    state->tree.criterion = rules.criterion;
    state->tree.are_categories = problem.are_categories;
    return state;
  }));
}

TreeModel::TreeModel(Tree tree, std::vector<int64_t> labels) {
  if (const std::string flaw = tree::find_flaw(tree); !flaw.empty()) throw InputError(flaw);
  if (labels.empty()) {
    labels.resize(tree.classes);
    std::iota(labels.begin(), labels.end(), 0);
  }
  if (std::ssize(labels) != tree.classes ||
      std::ranges::adjacent_find(labels, std::greater_equal()) != labels.end())
    throw InputError("a tree has a label for each class, in ascending order");
  auto state = std::make_shared<State>();
  state->labels = std::move(labels);
  state->tree = std::move(tree);
  state_ = std::move(state);
}

const Tree& TreeModel::tree() const {
  std::call_once(state_->is_downloaded, [&] {
    if (state_->on_gpu) state_->on_gpu->download(state_->tree);
    state_->on_gpu.reset();
  });
  return state_->tree;
}

const std::vector<int64_t>& TreeModel::classes() const { return state_->labels; }
int64_t TreeModel::nodes() const { return tree().size(); }
int64_t TreeModel::leaves() const { return std::ranges::count(tree().nodes, 0, &TreeNode::children); }
int64_t TreeModel::depth() const { return std::ssize(tree().level_ends()) - 1; }

PredictResult TreeModel::predict(Context& context, const Input& rows, const PredictOptions& options,
                                 Sink* sink) const {
  Session& session = *Session::of(context);
  const Tree& model = tree();
  const std::string request = fmt::format("predict of {} classes, probabilities {}, nodes {}", model.classes,
                                          options.probabilities, options.nodes);
  return session.call(request, [&] {
    require_same_lists(session.world(), "their trees", model.nodes, model.values, model.counts,
                       model.are_categories, state_->labels);
    InputArray points = InputArray::of_points(session, rows, "rows");
    if (const int64_t width = points.description().shape[1]; width != model.columns())
      throw bad_input("the rows have {}, and the tree was trained on {}", counted(width, "column"),
                      model.columns());
    points.array = as_coordinates(std::move(points.array));
    const JobContext job = session.start(tree::Predictor::core_seconds(points.rows()));
    const tree::Predictor predictor(job, model, *points.array);
    session.announce_plan(predictor.describe_plan());

    std::vector<ResultWriter::Dataset> datasets{
        {"prediction", type_of<int64_t>, {points.rows()}, {points.own_rows}}};
    if (options.nodes) datasets.push_back({"nodes", type_of<int64_t>, {points.rows()}, {points.own_rows}});
    if (options.probabilities) {
      datasets.push_back({"probabilities",
                          type_of<double>,
                          {points.rows(), model.classes},
                          {points.own_rows, {0, model.classes}}});
    }
    ResultWriter results(session, sink, points.location);
    results.open(datasets);
    std::vector<int64_t> majorities(model.size(), -1);
    predictor.run([&](Range some, std::vector<int64_t> ends) {
      if (options.nodes) results.write("nodes", {some}, ends.data());
      if (options.probabilities) write_shares(results, model, some, ends, job.stream().threads());
      for (int64_t& end : ends) {
        if (majorities[end] < 0) majorities[end] = model.majority(end);
        end = state_->labels[majorities[end]];
      }
      results.write("prediction", {some}, ends.data());
    });
    return PredictResult{results.take("prediction"), results.take("probabilities"), results.take("nodes")};
  });
}

}  // namespace rankwise
