#include "src/apsp/dense.hpp"

#include <algorithm>

#include "src/apsp/answers.hpp"
#include "src/apsp/floyd_warshall.hpp"
#include "src/apsp/potentials.hpp"
#include "src/apsp/saved_matrix.hpp"

namespace rankwise::apsp {
namespace {

constexpr ElementType widest_type = DistanceTypes::members.back();

Distances allocate(const JobContext& context, const DensePlan& plan, Step step) {
  const int rank = context.world.rank();
  BlockBuffer matrix(context.device, plan.type, plan.padded_rows_of(rank).size(), plan.columns());
  const Block& padded = matrix.block();
  fill_unreachable(context.stream(), padded.slice({plan.rows_of(rank).size(), padded.rows()}));
  return {plan, step, plan.rows_of(rank), std::move(matrix), {}, {}};
}

void load_edges(const JobContext& context, const Problem& problem, const Distances& distances, int64_t bias) {
  const DistanceRows rows = distances.own_rows();
  const Encoding encoding{distances.step, bias, rows.potentials};
  problem.weights.for_each_batch(
      context, rows.sources(), distances.plan.batch_bytes, [&](const WeightRows& weights) {
        encode_weights(context.stream(), weights, encoding, rows.of(weights.sources()).entries);
      });
}

/// Whether no reachable pair can have been left saturated or unreachable.
///
/// On the path of such a pair, some edge leads from an exact distance past the type's limit. That edge is
/// itself a shortest path, so it weighs no more than the largest entry, nor than the heaviest edge.
bool is_exact(const Distances& distances, uint64_t heaviest_edge) {
  uint64_t largest = 0;
  bool all_reachable = true;
  for (const RowSummary& row : distances.summaries) {
    largest = std::max(largest, row.largest_entry);
    all_reachable = all_reachable && row.reachable == distances.plan.vertices - 1;
  }
  return largest + (all_reachable ? 0 : std::min(largest, heaviest_edge)) < saturated(distances.plan.type);
}

}  // namespace

ElementType first_distance_type(const Survey& survey) {
  // Potentials are found from the weights themselves, which must then not saturate.
  const int64_t needed =
      survey.has_negative_weights() ? survey.heaviest - survey.lightest : survey.hardest_exit;
  for (const ElementType type : DistanceTypes::members) {
    if (static_cast<uint64_t>(needed) < saturated(type)) return type;
  }
  return widest_type;
}

Distances solve_dense(const JobContext& context, const Problem& problem, const Survey& survey,
                      std::optional<int64_t> panel_rows, Checkpointer* checkpoint) {
  const auto phase = context.during(Phase::compute);
  std::vector<int64_t> potentials;
  std::optional<ElementType> saved_type;
  if (checkpoint != nullptr) saved_type = saved_distance_type(*checkpoint);
  bool is_saved = saved_type.has_value();
  for (ElementType type = saved_type.value_or(first_distance_type(survey));; type.bytes *= 2) {
    DensePlan plan = plan_dense(context, problem.vertices.size(), type, panel_rows);
    // A single panel has no room to relax other rows, and those of the pivots that are done would be such.
    if (is_saved && plan.panel_rows >= plan.vertices)
      plan = plan_dense(context, plan.vertices, type, tile_size);
    Distances distances = allocate(context, plan, survey.step);
    uint64_t heaviest_edge = survey.heaviest;
    if (survey.has_negative_weights()) {
      if (potentials.empty()) {
        load_edges(context, problem, distances, -survey.lightest);
        potentials = find_potentials(context, problem, survey, distances.own_rows());
      }
      distances.potentials = Buffer<int64_t>(context.device, potentials);
      heaviest_edge += -std::ranges::min(potentials);
    }

    AfterRound after_round;
    if (checkpoint != nullptr) {
      require_space_for_matrix(*checkpoint, distances.plan);
      after_round = [&](int64_t pivots) {
        checkpoint->end_step([&] { save_matrix(context, *checkpoint, distances, pivots); });
      };
    } else if (context.world.should_cancel && has_long_rounds(context, plan)) {
      after_round = [&](int64_t /*pivots*/) { context.world.agree(); };
    }
    int64_t pivots_done = 0;
    if (std::exchange(is_saved, false)) {
      pivots_done = load_matrix(context, *checkpoint, distances);
    } else {
      load_edges(context, problem, distances, 0);
    }
    floyd_warshall(context, distances.plan, distances.matrix.block(), pivots_done, after_round);
    distances.summaries = context.world.all_gather_joined(list_summaries(context, distances.own_rows()));
    // The step was chosen so that any distance fits the widest type.
    if (type == widest_type || is_exact(distances, heaviest_edge)) return distances;
    context.logger.notice(fmt::format("distances may not fit {} bits; starting again with {}", 8 * type.bytes,
                                      16 * type.bytes));
  }
}

}  // namespace rankwise::apsp
