// All-pairs shortest paths by the dense method, in the narrowest integers that hold the answer.
#pragma once

#include "kernels/apsp/summary.hpp"
#include "kernels/runtime/buffer.hpp"
#include "src/apsp/plan.hpp"
#include "src/apsp/survey.hpp"

namespace rankwise {
class Checkpointer;
}

namespace rankwise::apsp {

struct Distances {
  DensePlan plan;
  Step step;
  Range own_sources;
  BlockBuffer matrix;
  Buffer<int64_t> potentials;
  std::vector<RowSummary> summaries;  ///< Of every vertex, on every rank.

  DistanceRows own_rows() const {
    return {matrix.block().slice({0, own_sources.size()}), own_sources.begin, plan.vertices,
            potentials.span()};
  }
};

/// The narrowest type that the survey does not rule out. `solve_dense` starts with it.
ElementType first_distance_type(const Survey& survey);

/// Collective. Refuses a negative cycle, and a matrix that cannot fit.
Distances solve_dense(const JobContext& context, const Problem& problem, const Survey& survey,
                      std::optional<int64_t> panel_rows = {}, Checkpointer* checkpoint = nullptr);

}  // namespace rankwise::apsp
