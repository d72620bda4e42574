#include "src/tree/problem.hpp"

#include <cmath>

#include "comm/partition.hpp"

namespace rankwise::tree {
namespace {

constexpr int64_t usual_folds = 5;

void require_at_least(const char* option, int64_t value, int64_t least) {
  if (value < least)
    throw wrong_usage("{} is too low", value) | Remedy{option, fmt::format("{{}} is at least {}", least)};
}

Rules rules_of(const TreeOptions& options) {
  const bool is_id3 = options.algorithm == Algorithm::id3;
  const Rules rules{
      options.algorithm, options.criterion.value_or(is_id3 ? Criterion::entropy : Criterion::gini),
      options.max_depth.value_or(Rules().max_depth), options.min_samples_split, options.min_samples_leaf};
  if (is_id3 && rules.is_regression())
    throw wrong_usage("id3 predicts only classes") | Remedy{"algorithm", "use {}", "cart"};
  if (is_id3 && rules.criterion == Criterion::gini)
    throw wrong_usage("id3 splits by entropy or gain-ratio, and not by gini") |
        Remedy{"criterion", "change {}"};
  if (rules.is_regression() && (options.balances_classes || options.classes))
    throw wrong_usage("targets have no classes") |
        Remedy{options.classes ? "classes" : "class-weight", "leave out {}"};
  if (!(options.prune >= 0) || (options.prunes_by_folds && options.prune != 0))
    throw wrong_usage("an alpha is 0 or more, or else is chosen by the folds") |
        Remedy{"prune", "correct {}"};
  if (const double share = options.min_weight_fraction_leaf; !(share >= 0 && share <= (is_id3 ? 0 : 0.5)))
    throw wrong_usage("the least share of a leaf is from 0 to 0.5, and only for cart") |
        Remedy{"min-weight-fraction-leaf", "correct {}"};
  require_at_least("max-depth", rules.max_depth, 0);
  require_at_least("min-samples-split", rules.min_samples_split, 2);
  require_at_least("min-samples-leaf", rules.min_samples_leaf, 1);
  require_at_least("folds", options.folds.value_or(usual_folds), 2);
  return rules;
}

int64_t features_to_draw(const TreeOptions& options, const ForestOptions& forest, bool is_regression,
                         int64_t columns) {
  if (options.algorithm == Algorithm::id3)
    throw wrong_usage("a forest is not grown by id3") | Remedy{"algorithm", "use {}", "cart"};
  if (options.prunes_by_folds)
    throw wrong_usage("the folds choose an alpha only for a lone tree") | Remedy{"prune", "give {} a number"};
  require_at_least("trees", forest.trees, 1);
  const int64_t wanted =
      forest.max_features.value_or(is_regression ? ForestOptions::all_features : ForestOptions::square_root);
  if (wanted == ForestOptions::all_features) return columns;
  if (wanted == ForestOptions::square_root) return static_cast<int64_t>(std::sqrt(columns));
  require_at_least("max-features", wanted, 1);
  if (wanted > columns)
    throw wrong_usage("a node cannot draw {} of {}", wanted, counted(columns, "column")) |
        Remedy{"max-features", "lower {}"};
  return wanted;
}

/// Of a rank that has so many columns, for one tree at a time.
int64_t planned_bytes(const Problem& problem, int64_t columns) {
  const int64_t of_answers = problem.rules.is_regression()           ? 8
                             : uses_entropy(problem.rules.criterion) ? 16
                                                                     : 4;
  const int64_t of_weights = (problem.has_weights || problem.folds > 0 ? 20
                              : problem.has_bootstrap()                ? 8
                                                                       : 0);
  const int64_t of_copy = problem.keeps_sorted_lists() ? round_up(columns, 2) * int64_t{sizeof(Entry)} : 0;
  return Attributes::bytes(problem.rows, columns, problem.type) +
         problem.rows * (of_answers + of_weights + of_copy);
}

/// What another tree could take, with a leaf for each row.
int64_t most_bytes_of_a_tree(const Problem& problem, int64_t columns) {
  constexpr int64_t of_nodes_and_levels = 400;
  return Attributes::bytes(problem.rows, columns, type_of<float>) +
         problem.rows * (of_nodes_and_levels + 2 * std::min(columns, problem.rules.max_features)) +
         64 * problem.classes;
}

}  // namespace

Problem Problem::of(const TreeOptions& options, const Array::Description& points) {
  const int64_t rows = points.shape[0];
  const int64_t columns = points.shape[1];
  Problem problem{rules_of(options),
                  rows,
                  0,
                  {},
                  points.type,
                  options.forest,
                  options.folds.value_or(options.prunes_by_folds ? usual_folds : 0),
                  options.weights || options.balances_classes,
                  options.min_weight_fraction_leaf};
  if (options.forest)
    problem.rules.max_features =
        features_to_draw(options, *options.forest, problem.rules.is_regression(), columns);
  if (rows > most_rows)
    throw bad_input("{} has {} rows, and a tree takes {}", points.label, rows, most_rows) |
        Remedy{"rows", "see {}"};
  if (columns > most_rows)
    throw bad_input("{} has {} columns, and a tree takes {}", points.label, columns, most_rows);
  if (problem.folds > rows)
    throw bad_input("{} has {}, too few for {} folds", points.label, counted(rows, "row"), problem.folds) |
        Remedy{"folds", "lower {}"};
  problem.are_categories.assign(columns, options.algorithm == Algorithm::id3 ? 1 : 0);
  for (const int64_t column : options.categorical) {
    if (column < 0 || column >= columns)
      throw wrong_usage("the columns are 0-{}, and {} is none", columns - 1, column) |
          Remedy{"categorical", "correct {}"};
    problem.are_categories[column] = 1;
  }
  return problem;
}

double Problem::core_seconds() const {
  const double usual_depth = std::log2(rows) * (rules.algorithm == Algorithm::id3 ? 0.3 : 1.5);
  const double depth = std::min(usual_depth, static_cast<double>(rules.max_depth));
  const auto swept = static_cast<double>(std::min(rules.max_features, columns()));
  const auto all = static_cast<double>(columns());
  const double of_a_tree =
      depth * (2e-9 * all + (rules.is_regression() ? 12e-9 : 8e-9) * swept) * (has_bootstrap() ? 0.6 : 1);
  return static_cast<double>(rows) *
         (2e-8 * all + of_a_tree * static_cast<double>(trees()) * static_cast<double>(folds + 1));
}

Plan Plan::of(const JobContext& context, const Problem& problem) {
  const int ranks = context.world.size();
  const int64_t memory = context.device.memory_limit();
  // The rest is for finished trees.
  const int64_t room = memory / 4 * 3;
  const bool deals =
      ranks > 1 && problem.trees() >= ranks &&
      planned_bytes(problem, problem.columns()) + most_bytes_of_a_tree(problem, problem.columns()) <= room;
  const int64_t columns = deals ? problem.columns() : ceil_div(problem.columns(), ranks);
  const int64_t bytes = planned_bytes(problem, columns);
  if (bytes > memory) {
    throw out_of_resources("{} of {} need {} on a rank, which has {}",
                           counted(problem.columns(), "attribute"), counted(problem.rows, "row"),
                           readable_bytes(bytes), readable_bytes(memory)) |
        more_memory(ranks < problem.columns());
  }
  // More trees at once would gain little, and make the steps of a checkpoint long.
  const int64_t threads = std::ranges::min(context.world.all_gather(context.stream().threads()));
  const int64_t ample_cells = context.device.is_gpu() ? int64_t{1} << 29 : threads << 19;
  const int64_t at_once =
      std::min({(room - bytes) / most_bytes_of_a_tree(problem, columns),
                ample_cells / (problem.rows * columns), DrawnSamples::most_trees(problem.rows)});
  return {deals, deals ? Range{0, columns} : Partition(problem.columns(), ranks).share(context.world.rank()),
          std::clamp<int64_t>(at_once, 1, problem.trees()), bytes};
}

std::string Plan::describe(const Problem& problem, int ranks) const {
  const std::string growing = !problem.forest ? ""
                                              : fmt::format("{} up to {} of {} at a time\n",
                                                            deals_trees ? "each rank grows"
                                                            : ranks > 1 ? "the ranks grow"
                                                                        : "it grows",
                                                            trees_at_once, counted(problem.trees(), "tree"));
  return fmt::format(
      "method: {} by {}\na rank has up to {}\n{}a rank holds {}, and the {}\n",
      name_of(problem.rules.algorithm), name_of(problem.rules.criterion),
      counted(deals_trees ? problem.columns() : ceil_div(problem.columns(), ranks), "attribute"), growing,
      readable_bytes(bytes), problem.forest ? "trees that grow" : "tree");
}

}  // namespace rankwise::tree
