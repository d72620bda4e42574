#include "src/apsp/shortest_edges.hpp"

#include "kernels/apsp/tight_edges.hpp"

namespace rankwise::apsp {
namespace {

/// Runs `pass(weights, distances, own_indices)` on each batch of this rank's rows.
template <class Pass>
void pass_over_edges(const JobContext& context, const Problem& problem, const Distances& distances,
                     Pass pass) {
  const DistanceRows rows = distances.own_rows();
  problem.weights.for_each_batch(
      context, rows.sources(), distances.plan.batch_bytes, [&](const WeightRows& weights) {
        pass(weights, rows.of(weights.sources()), weights.sources().shifted(-rows.first_vertex));
      });
}

std::vector<int64_t> find_starts(const JobContext& context, const Problem& problem,
                                 const Distances& distances) {
  const Buffer<EdgeCount> counts(context.device, distances.own_sources.size());
  pass_over_edges(context, problem, distances,
                  [&](const WeightRows& weights, const DistanceRows& rows, Range own) {
                    count_tight_edges(context.stream(), weights, distances.step, rows, counts.slice(own));
                  });
  std::vector<int64_t> starts{0};
  for (const EdgeCount count : context.world.all_gather_joined(context.stream().download(counts.span()))) {
    starts.push_back(starts.back() + count.edges);
  }
  return starts;
}

}  // namespace

ShortestEdges::ShortestEdges(const JobContext& context, const Problem& problem, const Distances& distances) {
  const auto phase = context.during(Phase::compute);
  const DensePlan& plan = distances.plan;
  const Range own = distances.own_sources;
  const std::vector<int64_t> starts = find_starts(context, problem, distances);
  const int64_t edges = starts.back();

  const int64_t need = edges * (int64_t{sizeof(int32_t)} + plan.type.bytes) +
                       (std::ssize(starts) + own.size()) * int64_t{sizeof(int64_t)} + plan.batch_bytes;
  if (need > context.device.memory_left()) {
    throw out_of_resources(
        "paths need the {} that lie on them on every rank; that takes {} beside the distances, but {} is "
        "left; use more ranks or more memory",
        counted(edges, "edge"), readable_bytes(need), readable_bytes(context.device.memory_left()));
  }
  starts_ = Buffer<int64_t>(context.device, starts);
  targets_ = Buffer<int32_t>(context.device, edges);
  weights_ = BlockBuffer(context.device, plan.type, edges, 1);

  const Buffer<int64_t> cursors(context.device,
                                std::vector(starts.begin() + own.begin, starts.begin() + own.end));
  pass_over_edges(
      context, problem, distances, [&](const WeightRows& weights, const DistanceRows& rows, Range indices) {
        collect_tight_edges(context.stream(), weights, distances.step, rows, cursors.slice(indices), view());
      });
  context.stream().synchronize();
  context.world.agree();

  const auto share = [&](Bytes data, int64_t bytes_each) {
    std::vector<Range> shares(plan.ranks);
    for (int rank = 0; rank < plan.ranks; ++rank) {
      shares[rank] = {starts[plan.rows_of(rank).begin] * bytes_each,
                      starts[plan.rows_of(rank).end] * bytes_each};
    }
    context.transport.all_gather(context.stream(), data, shares);
  };
  share(targets_.span().as<std::byte>(), sizeof(int32_t));
  share(weights_.block().bytes(), plan.type.bytes);
}

}  // namespace rankwise::apsp
