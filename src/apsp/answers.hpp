// What users ask of finished distances: totals, and rows in the type that they chose.
#pragma once

#include "src/apsp/dense.hpp"
#include "src/run/staging.hpp"

namespace rankwise::apsp {

/// Over the pairs of different vertices that have a path.
struct Totals {
  int64_t pairs = 0;
  double distance_sum = 0;
  double diameter = 0;  ///< 0 without pairs.

  double mean_distance() const { return distance_sum / static_cast<double>(pairs); }
};

/// Refuses distances that pass the range of float64.
Totals total_over(const Problem& problem, const Distances& distances, const std::vector<int64_t>& sources);

/// 0 for a source that reaches nothing.
inline double eccentricity(const RowSummary& row, Step step) {
  return row.reachable == 0 ? 0 : step.length(row.farthest);
}

/// Collective. Refuses if a distance from one of `sources` is no value of `type`.
void require_fit(const Context& context, const Problem& problem, const Distances& distances,
                 const std::vector<int64_t>& sources, ElementType type);

/// Sources that follow each other both in the output and in one rank's rows.
struct Batch {
  Range sources;
  int64_t first_output_row = 0;
  int owner = 0;
};

/// The batches of all ranks, in the order of the output.
std::vector<Batch> list_batches(const DensePlan& plan, const std::vector<int64_t>& sources,
                                int64_t most_rows);

class RowDecoder {
 public:
  RowDecoder(const Context& context, const Distances& distances, ElementType type, int64_t most_rows)
      : context_(context),
        distances_(distances),
        staging_(context, type, most_rows, distances.plan.vertices) {}

  /// The distances from some of this rank's sources, in host memory until the next call.
  Block decode(Range sources) const;

 private:
  Context context_;
  const Distances& distances_;
  Staging staging_;
};

}  // namespace rankwise::apsp
