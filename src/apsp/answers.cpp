#include "src/apsp/answers.hpp"

#include "kernels/apsp/decode.hpp"

namespace rankwise::apsp {

Totals total_over(const Problem& problem, const Distances& distances, const std::vector<int64_t>& sources) {
  const Step step = distances.step;
  RowSummary all;
  for (const int64_t source : sources) {
    const RowSummary& row = distances.summaries[source];
    if (row.reachable > 0 &&
        (std::isinf(step.length(row.farthest)) || std::isinf(step.length(row.nearest)))) {
      throw bad_input("{}: a distance from {} passes the range of float64; scale the weights down",
                      problem.name, problem.vertices.name(source));
    }
    all.merge(row);
  }
  return {all.reachable, step.length(all.sum), eccentricity(all, step)};
}

void require_fit(const Context& context, const Problem& problem, const Distances& distances,
                 const std::vector<int64_t>& sources, ElementType type) {
  if (type == type_of<double>) return;
  const auto phase = context.during(Phase::compute);
  const Buffer<Misfit> found(context.device, distances.own_sources.size());
  find_misfits(context.stream(), distances.own_rows(), distances.step, type, found.span());
  const std::vector<Misfit> misfits =
      context.world.all_gather_joined(context.stream().download(found.span()));
  for (const int64_t source : sources) {
    const Misfit misfit = misfits[source];
    if (misfit.column == Misfit::none) continue;
    throw bad_input("{}: the distance from {} to {} is {}, which does not fit --dtype {}; use float64",
                    problem.name, problem.vertices.name(source), problem.vertices.name(misfit.column),
                    distances.step.length(misfit.steps), type.name());
  }
}

std::vector<Batch> list_batches(const DensePlan& plan, const std::vector<int64_t>& sources,
                                int64_t most_rows) {
  std::vector<Batch> batches;
  for (int64_t row = 0; row < std::ssize(sources); ++row) {
    const int64_t source = sources[row];
    const int owner = plan.owner(source);
    const bool continues = !batches.empty() && batches.back().sources.end == source &&
                           batches.back().owner == owner && batches.back().sources.size() < most_rows;
    if (!continues) batches.push_back({{source, source}, row, owner});
    ++batches.back().sources.end;
  }
  return batches;
}

Block RowDecoder::decode(Range sources) const {
  const auto phase = context_.during(Phase::compute);
  decode_rows(context_.stream(), distances_.own_rows().of(sources), distances_.step,
              staging_.on_device(sources.size()));
  return staging_.to_host(sources.size());
}

}  // namespace rankwise::apsp
