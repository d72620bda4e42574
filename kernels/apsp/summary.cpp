#include "kernels/apsp/summary.hpp"

#include "kernels/apsp/cells.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise::apsp {
namespace {

template <class T>
struct SummarizeCell {
  DistanceCells<T> distances;

  RANKWISE_PORTABLE void operator()(RowSummary& summary, int64_t row, int64_t place) const {
    const int64_t column = distances.rows.target_of(place);
    if (!distances.reaches(row, column) || column == distances.rows.source_of(row)) return;
    const int64_t steps = distances.steps(row, column);
    summary.merge({steps, 1, steps, steps, distances.entries(row, column)});
  }
};

}  // namespace

void summarize_rows(Stream& stream, const DistanceRows& distances, Span<RowSummary> summaries) {
  DistanceTypes::visit(distances.entries.type(), [&]<class T>(T) {
    reduce_rows(stream, summaries, distances.columns(), SummarizeCell<T>{DistanceCells<T>(distances)});
  });
}

}  // namespace rankwise::apsp
