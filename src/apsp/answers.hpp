// What users ask of finished distances: totals, and rows in the type that they chose.
#pragma once

#include "kernels/apsp/decode.hpp"
#include "rankwise/paths.hpp"
#include "src/apsp/solution.hpp"
#include "src/apsp/staging.hpp"

namespace rankwise::apsp {

using Totals = PathResult::Totals;

std::vector<RowSummary> list_summaries(const JobContext& context, const DistanceRows& rows);

/// Takes a summary for each source. Refuses distances that pass the range of float64.
Totals total_over(const Task& task, const std::vector<RowSummary>& summaries);

/// 0 for a source that reaches nothing.
inline double eccentricity(const RowSummary& row, Step step) {
  return row.reachable == 0 ? 0 : step.length(row.farthest);
}

/// Summaries as users get them.
struct SummaryColumns {
  std::vector<int64_t> reachable;
  std::vector<double> eccentricity;
  std::vector<double> distance_sum;

  SummaryColumns(std::span<const RowSummary> summaries, Step step) {
    for (const RowSummary& row : summaries) {
      reachable.push_back(row.reachable);
      eccentricity.push_back(apsp::eccentricity(row, step));
      distance_sum.push_back(step.length(row.sum));
    }
  }
};

std::vector<Misfit> list_misfits(const JobContext& context, const Task& task, const DistanceRows& rows,
                                 ElementType type);
/// Returns if there is none.
void refuse_misfit(const Task& task, int64_t source, Misfit misfit, ElementType type);

class RowDecoder {
 public:
  RowDecoder(const JobContext& context, Step step, ElementType type, int64_t most_rows, int64_t vertices,
             Location wanted = Location::host)
      : context_(context), step_(step), staging_(context, type, most_rows, vertices, wanted) {}

  /// Where it is wanted, until the next call, or else at `place` on the device.
  Block decode(const DistanceRows& rows, std::byte* place = nullptr) const;

 private:
  JobContext context_;
  Step step_;
  Staging staging_;
};

}  // namespace rankwise::apsp
