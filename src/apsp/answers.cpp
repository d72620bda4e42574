#include "src/apsp/answers.hpp"

namespace rankwise::apsp {

std::vector<RowSummary> list_summaries(const JobContext& context, const DistanceRows& rows) {
  const Buffer<RowSummary> summaries(context.device, rows.entries.rows());
  summarize_rows(context.stream(), rows, summaries.span());
  return context.stream().download(summaries.span());
}

Totals total_over(const Task& task, const std::vector<RowSummary>& summaries) {
  const Step step = task.survey.step;
  const auto passes_range = [&](const RowSummary& row) {
    return row.reachable > 0 &&
           (std::isinf(step.length(row.farthest)) || std::isinf(step.length(row.nearest)));
  };
  RowSummary all;
  for (const RowSummary& row : summaries) all.merge(row);
  if (const auto found = passes_range(all) ? std::ranges::find_if(summaries, passes_range) : summaries.end();
      found != summaries.end()) {
    throw bad_input("{}: a distance from {} passes the range of float64; scale the weights down",
                    task.problem.name, task.problem.vertices.name(task.sources[found - summaries.begin()]));
  }
  return {all.reachable, step.length(all.sum), eccentricity(all, step)};
}

std::vector<Misfit> list_misfits(const JobContext& context, const Task& task, const DistanceRows& rows,
                                 ElementType type) {
  const auto phase = context.during(Phase::compute);
  const Buffer<Misfit> found(context.device, rows.entries.rows());
  find_misfits(context.stream(), rows, task.survey.step, type, found.span());
  return context.stream().download(found.span());
}

void refuse_misfit(const Task& task, int64_t source, Misfit misfit, ElementType type) {
  if (misfit.column == Misfit::none) return;
  const Problem& problem = task.problem;
  throw bad_input("{}: the distance from {} to {} is {}, which does not fit {}", problem.name,
                  problem.vertices.name(source), problem.vertices.name(misfit.column),
                  task.survey.step.length(misfit.steps), type.name()) |
      Remedy{"dtype", "use {}", "float64"};
}

Block RowDecoder::decode(const DistanceRows& rows, std::byte* place) const {
  const auto phase = context_.during(Phase::compute);
  Block lengths = staging_.on_device(rows.entries.rows());
  if (place != nullptr)
    lengths = {{place, lengths.bytes().size()}, lengths.type(), lengths.rows(), lengths.columns()};
  decode_rows(context_.stream(), rows, step_, lengths);
  return place != nullptr ? lengths : staging_.deliver(lengths.rows());
}

}  // namespace rankwise::apsp
