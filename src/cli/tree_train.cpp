#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "src/cli/command.hpp"
#include "src/cli/common_options.hpp"
#include "src/cli/tree_input.hpp"
#include "src/io/arrays/array_source.hpp"
#include "src/io/checkpoints/fingerprint.hpp"
#include "src/io/models/model.hpp"
#include "src/io/sources/labels.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::cli {
namespace {

constexpr int64_t any_count = std::numeric_limits<int64_t>::max();

std::optional<ForestOptions> read_forest_options(const Arguments& arguments) {
  for (const char* option : {"max-features", "seed", "no-bootstrap"}) {
    if (arguments.has(option) && !arguments.has("trees"))
      throw wrong_usage("--{} is for a forest; give --trees N", option);
  }
  const auto trees = arguments.integer("trees", 1, INT32_MAX);
  if (!trees) return std::nullopt;
  ForestOptions forest{*trees,
                       {},
                       !arguments.has("no-bootstrap"),
                       static_cast<uint64_t>(arguments.integer("seed", 0, any_count).value_or(0))};
  if (const auto text = arguments.text("max-features")) {
    if (text != "sqrt" && text != "all" && io::parse_integer(*text).value_or(0) < 1)
      throw arguments.unsuitable("max-features", "sqrt, all, or a number of columns");
    forest.max_features = io::parse_integer(*text).value_or(text == "all" ? ForestOptions::all_features
                                                                          : ForestOptions::square_root);
  }
  return forest;
}

TreeOptions read_tree_options(const Arguments& arguments, bool is_regression) {
  TreeOptions options{
      arguments
          .choice<TreeAlgorithm>("algorithm", {{"cart", TreeAlgorithm::cart}, {"id3", TreeAlgorithm::id3}})
          .value_or(TreeAlgorithm::cart),
      is_regression
          ? arguments.choice<TreeCriterion>("criterion", {{"squared-error", TreeCriterion::squared_error}})
                .value_or(TreeCriterion::squared_error)
          : arguments.choice<TreeCriterion>("criterion", {{"gini", TreeCriterion::gini},
                                                          {"entropy", TreeCriterion::entropy},
                                                          {"gain-ratio", TreeCriterion::gain_ratio}}),
      arguments.integer("max-depth", 0, any_count),
      arguments.integer("min-samples-split", 2, any_count).value_or(2),
      arguments.integer("min-samples-leaf", 1, any_count).value_or(1)};
  if (options.algorithm == TreeAlgorithm::id3 && options.criterion == TreeCriterion::gini)
    throw arguments.unsuitable("criterion", "entropy or gain-ratio with id3");
  options.balances_classes = arguments.choice<bool>("class-weight", {{"balanced", true}}).has_value();
  options.min_weight_fraction_leaf =
      io::parse_real(arguments.text("min-weight-fraction-leaf").value_or("0")).value_or(-1);
  options.prunes_by_folds = arguments.text("prune") == "cv";
  if (arguments.has("prune") && !options.prunes_by_folds) {
    options.prune = io::parse_real(arguments.text("prune").value_or("")).value_or(-1);
    if (!(options.prune >= 0)) throw arguments.unsuitable("prune", "cv, or an alpha of 0 or more");
  }
  options.folds = arguments.integer("folds", 2, any_count);
  options.forest = read_forest_options(arguments);
  return options;
}

io::CheckpointFile::Identity identify_training(const io::ReadTeam& team, const TreeInput& input,
                                               const TreeOptions& options) {
  const ForestOptions forest = options.forest.value_or(ForestOptions{.trees = 0});
  return {{"command", "tree train"},
          {"rows", io::fingerprint(team, *input.points)},
          {"answers", io::fingerprint(team, input.labels.value())},
          {"weights", input.beside ? io::fingerprint(team, *input.beside) : "none"},
          {"class-weight", options.balances_classes ? "balanced" : "none"},
          {"categorical", io::fingerprint(options.categorical)},
          {"algorithm", name_of(options.algorithm)},
          {"criterion", options.criterion ? name_of(*options.criterion) : "usual"},
          {"max-depth", options.max_depth ? std::to_string(*options.max_depth) : "none"},
          {"min-samples", fmt::format("{}, {} and {}", options.min_samples_split, options.min_samples_leaf,
                                      options.min_weight_fraction_leaf)},
          {"folds", options.folds             ? std::to_string(*options.folds)
                    : options.prunes_by_folds ? "usual"
                                              : "none"},
          {"trees", std::to_string(forest.trees)},
          {"max-features", forest.max_features ? std::to_string(*forest.max_features) : "usual"},
          {"bootstrap", forest.bootstrap ? "yes" : "no"},
          {"seed", std::to_string(forest.seed)}};
}

/// A column that is read whole.
class NumberSource {
 public:
  NumberSource(const io::KeyArray& column, int threads)
      : numbers_(io::read_numbers(column, threads)),
        source_(
            std::ssize(numbers_), [this](int64_t row) { return numbers_[row]; },
            io::names_of(column.array->description())) {}

  rankwise::Source& source() { return source_; }

 private:
  std::vector<double> numbers_;
  io::ColumnSource<double> source_;
};

/// Also tells the user.
Json result_of(const Logger& logger, const TreeModel& model) {
  const int64_t leaves = model.leaves();
  const int64_t depth = model.depth();
  Json result{{"nodes", model.nodes()}, {"leaves", leaves}, {"depth", depth}};
  const bool is_forest = model.kind().is_forest;
  if (is_forest) result["trees"] = model.trees().size();
  logger.notice(fmt::format("the {} has {}, {} of them leaves, and depth {}",
                            is_forest ? "forest of " + counted(std::ssize(model.trees()), "tree") : "tree",
                            counted(model.nodes(), "node"), leaves, depth));
  const TreeScores& scores = model.scores();
  if (scores.alpha) {
    result["alpha"] = *scores.alpha;
    logger.notice(fmt::format("the folds have chosen --prune {}", *scores.alpha));
  }
  const bool is_regression = model.kind().is_regression();
  const auto add = [&](std::optional<double> score, const std::string& prefix, const char* how) {
    if (!score) return;
    result[prefix + (is_regression ? "_rmse" : "_accuracy")] = *score;
    logger.notice(is_regression ? fmt::format("root mean square error {}: {:.6g}", how, *score)
                                : fmt::format("accuracy {}: {:.2f}%", how, 100 * *score));
  };
  add(scores.out_of_bag, "oob", "out of bag");
  add(scores.of_folds, "cv", "by cross-validation");
  return result;
}

void run_tree_train(Invocation& invocation) {
  const Arguments& arguments = invocation.arguments();
  const std::string answer_option = arguments.one_of({"label", "target"});
  TreeOptions options = read_tree_options(arguments, answer_option == "target");
  const std::string operand = only_operand(arguments, "tree train");
  if (answer_option.empty())
    throw wrong_usage(
        "tree train needs --label with the column of classes, such as --label last, or --target with one of "
        "numbers");
  if (!invocation.output().is_hdf5() && !invocation.is_dry_run())
    throw wrong_usage("tree train writes its model as HDF5; give -o MODEL.h5");

  const auto reading = invocation.world().timings().during(Phase::read);
  const TreeInput input = TreeInput::open(invocation, operand, answer_option, options.algorithm);
  options.categorical = input.categorical;
  std::optional<io::Classes> classes;
  std::optional<NumberSource> targets;
  std::optional<NumberSource> weights;
  std::unique_ptr<rankwise::Source> labels;
  if (answer_option == "label") {
    labels = classes.emplace(input.labels.value(), invocation.threads()).as_source();
    options.classes = classes->count();
  }
  rankwise::Source& answers =
      labels ? *labels : targets.emplace(input.labels.value(), invocation.threads()).source();
  if (input.beside) options.weights = weights.emplace(*input.beside, invocation.threads()).source();
  if (io::CheckpointFile* const checkpoint = invocation.checkpoint()) {
    checkpoint->claim(identify_training(invocation.team(), input, options));
    options.checkpoint = checkpoint;
  }

  io::ArraySource rows(*input.points, invocation.team());
  rows.names.column = [&](int64_t column) { return input.schema.name(column); };
  std::optional<TreeModel> trained;
  const auto describe = [&] {
    const Array::Description& stored = input.points->description();
    return fmt::format("{}: {} x {}, held as {}{}\n", stored.label, stored.shape[0], stored.shape[1],
                       stored.type.name(), classes ? fmt::format("; classes: {}", classes->count()) : "");
  };
  if (!invocation.run_job([&] { trained = train_tree(invocation.context(), rows, answers, options); },
                          describe))
    return;

  const auto writing = invocation.world().timings().during(Phase::write);
  io::write_model(
      invocation.world(), invocation.output(),
      {trained.value(), input.schema, classes ? classes->names() : Column(std::vector<int64_t>())},
      invocation.threads());
  invocation.finish(result_of(invocation.logger(), trained.value()));
}

}  // namespace

Command tree_train_command() {
  const OptionGroup own{
      "Tree",
      {{"label", "SEL", "the classes: a column or dataset of SOURCE, or another SOURCE"},
       {"target", "SEL", "or the numbers to predict"},
       {"weights", "SEL", "of the rows, named in the same way"},
       {"class-weight", "balanced", "every class weighs the same, however rare"},
       {"algorithm", "cart|id3", "two children a node (default), or one for each value"},
       {"criterion", "NAME", "for classes: gini (cart's default), entropy (id3's default) or gain-ratio"},
       {"categorical", "SEL", "columns whose numbers are categories"},
       {"max-depth", "N", "no node lies deeper; the root is at 0"},
       {"min-samples-split", "N", "a node with fewer rows is a leaf (default 2)"},
       {"min-samples-leaf", "N", "no child has fewer rows (default 1)"},
       {"min-weight-fraction-leaf", "F", "no child has a smaller share of all weight (default 0)"},
       {"prune", "ALPHA|cv",
        "cut the splits that gain at most this for each leaf, or as cross-validation finds best"},
       {"folds", "N", "also score by cross-validation, with row i in fold i mod N"}}};
  const OptionGroup forest{"Forest",
                           {{"trees", "N", "grow a random forest"},
                            {"max-features", "sqrt|all|N",
                             "the columns that a node draws (default: sqrt for classes, all for targets)"},
                            {"seed", "N", "of all that is drawn (default 0)"},
                            {"no-bootstrap", nullptr, "every tree gets every row once"}}};
  return {"tree train",
          "grow an exact decision tree or a random forest",
          "SOURCE --label SEL | --target SEL -o MODEL.h5",
          source_help,
          "mpirun -n 4 rankwise tree train houses.csv --target price --trees 200 -o forest.h5",
          {own, forest, options_for_arrays(), options_for_long_runs()},
          run_tree_train,
          {".h5", ".hdf5", ".nc"}};
}

}  // namespace rankwise::cli
