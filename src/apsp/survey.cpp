#include "src/apsp/survey.hpp"

#include "kernels/primitives/order_key.hpp"
#include "kernels/runtime/buffer.hpp"
#include "src/apsp/plan.hpp"
#include "src/apsp/step_choice.hpp"

namespace rankwise::apsp {
namespace {

// By what fraction of itself a step may move a real weight unasked.
constexpr double allowed_movement = 1e-6;

/// Runs `pass(weights, results)` on each batch of this rank's rows, and returns the result of each row.
template <class Result, class Pass>
std::vector<Result> pass_over_rows(const JobContext& context, const Problem& problem, const DensePlan& plan,
                                   Pass pass) {
  const Range rows = plan.rows_of(context.world.rank());
  const Buffer<Result> results(context.device, rows.size());
  problem.weights.for_each_batch(context, rows, plan.batch_bytes, [&](const WeightRows& weights) {
    pass(weights, results.slice(weights.sources().shifted(-rows.begin)));
  });
  return context.stream().download(results.span());
}

struct Extremes {
  AnyWeight lightest = 0;
  AnyWeight heaviest = 0;
  AnyWeight hardest_exit = 0;
  int64_t scale = 1;

  void merge(const Extremes& other) {
    lightest = std::min(lightest, other.lightest);
    heaviest = std::max(heaviest, other.heaviest);
    hardest_exit = std::max(hardest_exit, other.hardest_exit);
    scale = std::max(scale, other.scale);
  }
};

/// These take the result of each of this rank's rows, from `first_row` on.
Extremes find_extremes(const JobContext& context, const Problem& problem, int64_t first_row,
                       const std::vector<RowSurvey>& surveys) {
  const auto weight_of = [integers = problem.weights.has_integers()](int64_t key,
                                                                     int64_t absent) -> AnyWeight {
    if (key == absent) return 0;
    return integers ? static_cast<AnyWeight>(key) : from_order_key<double>(key);
  };

  RowSurvey all;
  int64_t hardest_exit = -RowSurvey::none;
  int64_t vertex = first_row;
  for (const RowSurvey& row : surveys) {
    if (row.loop < 0 && weight_of(row.loop, RowSurvey::none) < 0) {
      throw bad_input("{0}: negative cycle {1} -> {1}, a loop of length {2}; no path through it is shortest",
                      problem.name, problem.vertices.name(vertex),
                      static_cast<double>(weight_of(row.loop, RowSurvey::none)));
    }
    if (row.lightest < 0 && std::isinf(weight_of(row.lightest, RowSurvey::none))) {
      throw bad_input("{}: an edge from {} weighs -inf", problem.name, problem.vertices.name(vertex)) |
          Remedy{"missing", "if that stands for no edge, give {}", "-inf"};
    }
    all.merge(row);
    if (row.lightest != RowSurvey::none) hardest_exit = std::max(hardest_exit, row.lightest);
    ++vertex;
  }
  Extremes own;
  own.merge({weight_of(all.lightest, RowSurvey::none), weight_of(all.heaviest, -RowSurvey::none),
             weight_of(hardest_exit, -RowSurvey::none), all.scale});
  for (const Extremes& other : context.world.all_gather(own)) own.merge(other);
  return own;
}

/// Returns the largest movement.
double check_rounding(const JobContext& context, const Problem& problem, int64_t first_row,
                      const std::vector<RowRounding>& rows, Step step, AnyWeight magnitude) {
  struct Worst {
    RowRounding rounding;
    int64_t vertex = 0;
  } worst;
  for (int64_t row = 0; row < std::ssize(rows); ++row) {
    if (rows[row].movement > worst.rounding.movement) worst = {rows[row], first_row + row};
  }
  worst = std::ranges::max(context.world.all_gather(worst), {},
                           [](const Worst& each) { return each.rounding.movement; });

  if (worst.rounding.movement <= (problem.weights.has_integers() ? 0 : allowed_movement))
    return worst.rounding.movement;
  throw bad_input(
      "{0}: beside weights of up to {1}, the step is {2}, which moves the weight from {3} to {4} by {5:.2g} "
      "of itself",
      problem.name, static_cast<double>(magnitude), step.length(1), problem.vertices.name(worst.vertex),
      problem.vertices.name(worst.rounding.column), worst.rounding.movement) |
      Remedy{"grid", "accept that with {}", fmt::to_string(step.length(1))} |
      Remedy{"missing", "name a weight that stands for no edge with {}"};
}

Survey settle_step(const JobContext& context, const Problem& problem, std::optional<Step> grid,
                   int64_t first_row, const std::vector<RowSurvey>& surveys,
                   const std::function<std::vector<RowRounding>(Step)>& measure) {
  const int64_t vertices = problem.vertices.size();
  const Extremes extremes = find_extremes(context, problem, first_row, surveys);
  const AnyWeight magnitude = std::max(-extremes.lightest, extremes.heaviest);
  const auto scale = extremes.scale <= RowSurvey::finest_scale ? std::optional(extremes.scale) : std::nullopt;

  const Step step = grid.value_or(choose_step(scale, magnitude, vertices));
  if (grid && !distances_fit(step, magnitude, vertices)) {
    throw bad_input("{}: with weights of up to {}, distances could pass 2^62 steps of {}", problem.name,
                    static_cast<double>(magnitude), step.length(1)) |
        Remedy{"grid", "choose a coarser {}"};
  }
  const bool gives_every_weight_back = step.exponent == 0 && step.denominator == scale;
  const double movement = grid || gives_every_weight_back
                              ? 0
                              : check_rounding(context, problem, first_row, measure(step), step, magnitude);

  const auto steps = [&](AnyWeight weight) {
    return count_steps(step, weight, problem.weights.has_integers());
  };
  return {step, steps(extremes.lightest), steps(extremes.heaviest), steps(extremes.hardest_exit), movement};
}

/// Calls `add(result of its row, edge, weight)` for the edges from `rows`.
template <class Result, class Add>
std::vector<Result> pass_over_list(const EdgeList& list, Range rows, Add add) {
  std::vector<Result> results(rows.size());
  for (auto edge = std::ranges::lower_bound(list.edges, rows.begin, {}, &Edge::from);
       edge != list.edges.end() && edge->from < rows.end; ++edge) {
    Result& result = results[edge->from - rows.begin];
    list.weight_type.is_integer() ? add(result, *edge, edge->weight)
                                  : add(result, *edge, from_order_key<double>(edge->weight));
  }
  return results;
}

}  // namespace

int64_t Survey::cutoff(std::optional<double> length, int64_t vertices) const {
  if (!length) return no_cutoff;
  const int64_t steps = steps_within(step, *length);
  if (movement == 0 || steps > no_cutoff - vertices) return steps;
  // Each edge has gained under a step.
  const int64_t in_proportion = static_cast<int64_t>(movement * static_cast<double>(steps)) + 2;
  return steps + (has_negative_weights() ? vertices : std::min(vertices, in_proportion));
}

Survey survey_graph(const JobContext& context, const Problem& problem, std::optional<Step> grid) {
  const auto phase = context.during(Phase::compute);
  const DensePlan plan = plan_dense(context, problem.vertices.size(), DistanceTypes::members.front());
  const auto surveys = pass_over_rows<RowSurvey>(
      context, problem, plan,
      [&](const WeightRows& weights, auto results) { survey_weights(context.stream(), weights, results); });
  return settle_step(context, problem, grid, plan.rows_of(context.world.rank()).begin, surveys,
                     [&](Step step) {
                       return pass_over_rows<RowRounding>(
                           context, problem, plan, [&](const WeightRows& weights, auto results) {
                             measure_rounding(context.stream(), weights, step, results);
                           });
                     });
}

Survey survey_edges(const JobContext& context, const Problem& problem, const EdgeList& list,
                    std::optional<Step> grid) {
  const auto phase = context.during(Phase::compute);
  const Range rows = Partition(problem.vertices.size(), context.world.size()).share(context.world.rank());
  const auto surveys = pass_over_list<RowSurvey>(
      list, rows,
      [](RowSurvey& survey, const Edge& edge, auto weight) { survey.add(weight, edge.from == edge.to); });
  return settle_step(context, problem, grid, rows.begin, surveys, [&](Step step) {
    return pass_over_list<RowRounding>(list, rows, [&](RowRounding& worst, const Edge& edge, auto weight) {
      worst.merge({step.movement(weight, step.count(weight)), edge.to});
    });
  });
}

}  // namespace rankwise::apsp
