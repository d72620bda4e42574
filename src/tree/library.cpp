// rankwise/tree.hpp.
#include "rankwise/tree.hpp"

#include <fmt/ranges.h>

#include <mutex>
#include <numeric>

#include "rankwise/error.hpp"
#include "src/core/base/parallel.hpp"
#include "src/core/base/widening.hpp"
#include "src/core/library/agreement.hpp"
#include "src/core/library/input_array.hpp"
#include "src/core/library/result_writer.hpp"
#include "src/tree/impurity.hpp"
#include "src/tree/integrity.hpp"
#include "src/tree/predict.hpp"
#include "src/tree/train.hpp"

namespace rankwise {
namespace {

std::string describe_training(const TreeOptions& options) {
  const ForestOptions forest = options.forest.value_or(ForestOptions{.trees = 0});
  return fmt::format(
      "train_tree, algorithm {}, criterion {}, max_depth {}, min_samples {} and {}, classes {}, weights {}, "
      "{} and {}, "
      "prune {} or {}, folds {}, trees {}, max_features {}, bootstrap {}, seed {}, categorical [{}]",
      static_cast<int>(options.algorithm), options.criterion ? static_cast<int>(*options.criterion) : -1,
      options.max_depth.value_or(-1), options.min_samples_split, options.min_samples_leaf,
      options.classes.value_or(0), options.weights.has_value(), options.balances_classes,
      options.min_weight_fraction_leaf, options.prune, options.prunes_by_folds, options.folds.value_or(0),
      forest.trees, forest.max_features.value_or(0), forest.bootstrap, forest.seed,
      fmt::join(options.categorical, " "));
}

std::vector<ResultWriter::Dataset> datasets_of(const TreeKind& kind, const PredictOptions& options,
                                               const InputArray& points) {
  if (options.probabilities && kind.is_regression())
    throw wrong_usage("a regression has no classes") | Remedy{"probabilities", "leave out {}"};
  if (options.nodes && kind.is_forest)
    throw wrong_usage("in a forest a row ends in many nodes") | Remedy{"nodes", "leave out {}"};
  std::vector<ResultWriter::Dataset> datasets{{"prediction",
                                               kind.is_regression() ? type_of<double> : type_of<int64_t>,
                                               {points.rows()},
                                               {points.own_rows}}};
  if (options.nodes) datasets.push_back({"nodes", type_of<int64_t>, {points.rows()}, {points.own_rows}});
  if (options.probabilities)
    datasets.push_back({"probabilities",
                        type_of<double>,
                        {points.rows(), kind.classes},
                        {points.own_rows, {0, kind.classes}}});
  return datasets;
}

std::vector<int64_t> of_each_tree(const std::vector<Tree>& trees, int threads,
                                  int64_t (*figure)(const Tree&)) {
  std::vector<int64_t> figures(trees.size());
  run_tasks(threads, std::ssize(trees), [&](int64_t index) { figures[index] = figure(trees[index]); });
  return figures;
}

}  // namespace

struct TreeModel::State {
  TreeKind kind;
  TreeScores scores;
  int threads = 1;
  /// The last trees, if they were left on a GPU.
  std::vector<tree::TreePack> on_gpu;
  bool is_all_on_gpu = false;

  /// These three are completed when they are first needed.
  mutable std::vector<Tree> trees;
  mutable std::optional<NodeOutcomes> of_id3;
  mutable std::vector<size_t> checksums;
  mutable std::array<std::once_flag, 3> are_complete;

  const std::vector<Tree>& all_trees() const {
    std::call_once(are_complete[0], [&] {
      for (const tree::TreePack& pack : on_gpu) pack.unpack(trees, threads);
    });
    return trees;
  }

  std::vector<tree::PackView> views_on_host() const {
    if (kind.algorithm == TreeAlgorithm::id3)
      std::call_once(are_complete[1], [&] { of_id3.emplace(all_trees().front(), false); });
    std::vector<tree::PackView> views;
    for (const Tree& tree : all_trees())
      views.push_back(tree::PackView::of(tree, of_id3 ? &*of_id3 : nullptr));
    return views;
  }

  /// Packs number their nodes in a way of their own.
  std::vector<tree::PackView> views_for(const Stream& stream, bool needs_numbers) const {
    if (!is_all_on_gpu || needs_numbers || kind.algorithm == TreeAlgorithm::id3 || !stream.on_gpu() ||
        !stream.lies_in(on_gpu.front().memory.get(), Location::gpu))
      return views_on_host();
    return tree::GrownTrees{{}, on_gpu}.views();
  }

  const std::vector<size_t>& all_checksums() const {
    std::call_once(are_complete[2], [&] {
      checksums.resize(all_trees().size());
      run_tasks(threads, std::ssize(trees), [&](int64_t index) {
        checksums[index] = checksum_of_lists(trees[index].nodes, trees[index].outcomes, trees[index].values);
      });
    });
    return checksums;
  }
};

TreeModel train_tree(Context& context, const Input& rows, const Input& answers, const TreeOptions& options) {
  Session& session = *Session::of(context);
  tree::Trained trained =
      session.call(describe_training(options), [&] { return tree::train(session, rows, answers, options); });
  auto state = std::make_shared<TreeModel::State>();
  state->kind = std::move(trained.kind);
  state->scores = trained.scores;
  state->threads = session.threads();
  state->is_all_on_gpu = trained.trees.on_host.empty();
  state->on_gpu = std::move(trained.trees.on_device);
  state->trees = std::move(trained.trees.on_host);
  return {std::move(state), std::move(trained.labels)};
}

TreeModel::TreeModel(TreeKind kind, std::vector<Tree> trees, int threads) {
  if (const std::string flaw = tree::find_flaw(kind, std::ssize(trees)); !flaw.empty())
    throw InputError(flaw);
  auto state = std::make_shared<State>();
  state->threads = std::max(threads, 1);
  run_tasks(state->threads, std::ssize(trees), [&](int64_t index) {
    if (const std::string flaw = tree::find_flaw(kind, trees[index]); !flaw.empty())
      throw InputError(kind.is_forest ? fmt::format("in tree {}, {}", index, flaw) : flaw);
  });
  labels_.resize(kind.classes);
  std::iota(labels_.begin(), labels_.end(), 0);
  state->kind = std::move(kind);
  state->trees = std::move(trees);
  state_ = std::move(state);
}

TreeModel TreeModel::with_labels(std::vector<int64_t> labels) const {
  if (labels.size() != labels_.size() ||
      std::ranges::adjacent_find(labels, std::greater_equal()) != labels.end())
    throw InputError("a tree has a label for each class, in ascending order");
  return {state_, std::move(labels)};
}

const TreeKind& TreeModel::kind() const { return state_->kind; }
const std::vector<Tree>& TreeModel::trees() const { return state_->all_trees(); }
const TreeScores& TreeModel::scores() const { return state_->scores; }
std::vector<double> TreeModel::importances() const {
  return tree::importances_of(kind(), trees(), state_->threads);
}

int64_t TreeModel::nodes() const {
  return std::transform_reduce(trees().begin(), trees().end(), int64_t{0}, std::plus(),
                               std::mem_fn(&Tree::size));
}

int64_t TreeModel::leaves() const {
  const std::vector<int64_t> all =
      of_each_tree(trees(), state_->threads, [](const Tree& tree) { return tree.leaves(); });
  return std::reduce(all.begin(), all.end());
}

int64_t TreeModel::depth() const {
  return std::ranges::max(of_each_tree(trees(), state_->threads, [](const Tree& tree) -> int64_t {
    return std::ssize(tree.level_ends()) - 1;
  }));
}

PredictResult TreeModel::predict(Context& context, const Input& rows, const PredictOptions& options,
                                 Sink* sink) const {
  Session& session = *Session::of(context);
  const std::string request = fmt::format("predict of {} classes, probabilities {}, nodes {}", kind().classes,
                                          options.probabilities, options.nodes);
  return session.call(request, [&] {
    if (session.world().size() > 1)
      require_same_lists(session.world(), "their trees", state_->all_checksums(), kind().are_categories,
                         labels_);
    InputArray points = InputArray::of_points(session, rows, "rows");
    if (const int64_t width = points.description().shape[1]; width != kind().columns())
      throw bad_input("the rows have {}, and the tree was trained on {}", counted(width, "column"),
                      kind().columns());
    const std::vector<ResultWriter::Dataset> datasets = datasets_of(kind(), options, points);
    points.array = as_coordinates(std::move(points.array));
    const JobContext job = session.start_by(
        [&] { return tree::Predictor::core_seconds(points.rows(), state_->views_on_host()); });
    const Device::Unplanned unplanned(job.device, "the list of classes");
    const Buffer<int64_t> labels(job.device, labels_);
    const tree::Predictor predictor(job, kind(), state_->views_for(job.stream(), options.nodes),
                                    *points.array, options);
    session.announce_plan(predictor.describe_plan());

    ResultWriter results(session, sink, points.location);
    const BoxSink into = results.open(datasets);
    DeviceStager stager(job);
    predictor.run([&](Range some, const tree::Votes& votes) {
      const auto store = [&](const auto* cells, const Box& box, size_t dataset) {
        stager.store(reinterpret_cast<const std::byte*>(cells), box, sizeof *cells, into, dataset);
      };
      if (options.nodes) store(votes.ends, {some}, 1);
      if (options.probabilities) store(votes.sums, {some, {0, kind().classes}}, datasets.size() - 1);
      if (kind().is_regression()) return store(votes.sums, {some}, 0);
      tree::name_winners(job.stream(), {votes.winners, some.size()}, labels.span().address());
      store(votes.winners, {some}, 0);
    });
    return PredictResult{results.take("prediction"), results.take("probabilities"), results.take("nodes")};
  });
}

}  // namespace rankwise
