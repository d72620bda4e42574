#include "src/tree/train.hpp"

#include "src/core/base/parallel.hpp"
#include "src/core/base/widening.hpp"
#include "src/tree/forest_grower.hpp"
#include "src/tree/pruning.hpp"
#include "src/tree/validation.hpp"

namespace rankwise::tree {
namespace {

/// The `categorical` columns are known to be categories.
void tell_of_many_values(const Logger& logger, std::vector<uint8_t> have_many,
                         const Array::Description& points, const std::vector<int64_t>& categorical) {
  for (const int64_t column : categorical) have_many[column] = 0;
  const int64_t count = std::ranges::count(have_many, 1);
  if (count == 0) return;
  logger.notice(fmt::format(
      "ID3 makes a category of every number, and column {} has more than {}{}; the algorithm cart finds "
      "thresholds",
      name_column(points, 0, std::ranges::find(have_many, 1) - have_many.begin()), Attributes::many_values,
      count > 1 ? fmt::format(", as do {} more columns", count - 1) : ""));
}

/// What follows the loading of the inputs. Its functions are collective.
class Training {
 public:
  /// `points` is null if nothing is to be scored.
  Training(const JobContext& context, const Problem& problem, const TreeOptions& options,
           const RowAnswers& answers, const std::vector<double>& weights, ForestGrower& grower, Array* points)
      : context_(context),
        problem_(problem),
        options_(options),
        answers_(answers),
        weights_(weights),
        grower_(grower) {
    if (points != nullptr) validation_.emplace(context, kind_, *points, answers, weights);
  }

  Trained run() {
    Trained trained{kind_, answers_.classes, {}};
    grow_on_all_rows(trained);
    if (problem_.folds == 0) return trained;
    trained.trees.move_to_host(context_);
    if (options_.prunes_by_folds) {
      prune_by_folds(trained.trees.on_host.front(), trained.scores);
      return trained;
    }
    Loss loss;
    for (int64_t fold = 0; fold < problem_.folds; ++fold)
      loss = loss + validation().loss_of(grow_pruned(weighting(fold)), {fold, problem_.folds});
    trained.scores.of_folds = validation().score(loss);
    return trained;
  }

 private:
  const Validation& validation() const { return validation_.value(); }
  Weighting weighting(std::optional<int64_t> held_out) const {
    return {context_, problem_, answers_, weights_, options_.balances_classes, held_out};
  }

  GrownTrees grow_pruned(const Weighting& by) {
    GrownTrees trees = grower_.grow_all(by);
    if (options_.prune > 0 || (problem_.folds > 0 && !problem_.forest)) trees.move_to_host(context_);
    run_tasks(context_.stream().threads(), options_.prune > 0 ? problem_.trees() : 0, [&](int64_t index) {
      Tree& tree = trees.on_host[index];
      tree = PruningPath(tree, kind_).pruned(options_.prune);
    });
    return trees;
  }

  void grow_on_all_rows(Trained& trained) {
    const Weighting all = weighting({});
    trained.trees = grow_pruned(all);
    if (!problem_.has_bootstrap()) return;
    const Electorate out_of_bag{.out_of_bag = std::pair(all.rows(), problem_.seeds({0, problem_.trees()}))};
    trained.scores.out_of_bag = validation().score(validation().loss_of(trained.trees, out_of_bag));
  }

  /// Of equally good alphas, the largest wins.
  void prune_by_folds(Tree& tree, TreeScores& scores) {
    const PruningPath path(tree, kind_);
    const std::vector<double> alphas = path.alphas_to_try();
    std::vector<Loss> losses(alphas.size());
    for (int64_t fold = 0; fold < problem_.folds; ++fold) {
      const GrownTrees own = grow_pruned(weighting(fold));
      std::ranges::transform(
          losses, validation().losses_by_alpha(own.on_host.front(), {fold, problem_.folds}, alphas),
          losses.begin(), std::plus());
    }
    const auto best = std::ranges::min_element(losses.rbegin(), losses.rend(), {}, &Loss::sum);
    const double alpha = alphas[losses.rend() - best - 1];
    scores = {alpha, validation().score(*best)};
    tree = path.pruned(alpha);
  }

  JobContext context_;
  const Problem& problem_;
  TreeKind kind_ = problem_.kind();
  const TreeOptions& options_;
  const RowAnswers& answers_;
  const std::vector<double>& weights_;
  ForestGrower& grower_;
  std::optional<Validation> validation_;
};

/// Collective.
InputArray open_beside(Session& session, const Input& input, const std::string& label,
                       const InputArray& points) {
  InputArray array = InputArray::of_rows(session, input, label);
  array.require_one_for_each_row_of(points);
  return array;
}

}  // namespace

Trained train(Session& session, const Input& rows, const Input& answers, const TreeOptions& options) {
  InputArray points = InputArray::of_points(session, rows, "rows");
  points.require_rows();
  Problem problem = Problem::of(options, points.description());
  const bool is_regression = problem.rules.is_regression();
  InputArray given = open_beside(session, answers, is_regression ? "targets" : "labels", points);
  const std::vector<double> weights =
      options.weights ? load_weights(session, open_beside(session, *options.weights, "weights", points))
                      : std::vector<double>();
  const JobContext context = session.start(problem.core_seconds());
  problem.type = coordinate_type(points.description());
  problem.classes = options.classes.value_or(0);
  const Plan plan = Plan::of(context, problem);
  session.announce_plan(plan.describe(problem, context.world.size()));

  const Device::Unplanned unplanned(context.device, problem.forest ? "the forest" : "the tree");
  const RowAnswers loaded = is_regression ? load_targets(session, std::move(given))
                                          : load_labels(session, std::move(given), options.classes);
  problem.classes = std::ssize(loaded.classes);
  const std::unique_ptr<Checkpointer> checkpoint = Checkpointer::of(session, options.checkpoint);
  std::optional<TreeLog> log;
  if (checkpoint) log.emplace(*checkpoint, context, problem.kind(), (problem.folds + 1) * problem.trees());

  points.gather(session, {{{0, problem.rows}, plan.own_columns}},
                (context.device.memory_limit() - plan.bytes) / 4);
  points.array = as_coordinates(std::move(points.array));
  ForestGrower grower(context, problem, plan, *points.array, loaded.view(), log ? &*log : nullptr);
  if (problem.rules.algorithm == Algorithm::id3)
    tell_of_many_values(context.logger, grower.have_many_values(), points.description(), options.categorical);

  // Scores take the rows as the ranks were given them.
  points.array.reset();
  if (problem.folds > 0 || problem.has_bootstrap())
    points.array = as_coordinates(InputArray::of_points(session, rows, "rows").array);
  Trained trained = Training(context, problem, options, loaded, weights, grower, points.array.get()).run();
  if (points.location == Location::host) trained.trees.move_to_host(context);
  for (TreePack& pack : trained.trees.on_device) pack = pack.lasting_copy(context.stream());
  if (!trained.trees.on_device.empty()) context.stream().synchronize();
  return trained;
}

}  // namespace rankwise::tree
