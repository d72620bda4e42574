#include "src/apsp/level_totals.hpp"

#include "comm/partition.hpp"
#include "src/apsp/bfs_lists.hpp"

namespace rankwise::apsp {
namespace {

constexpr int64_t ample_cell_bytes_on_a_gpu = int64_t{4} << 30;

/// The targets, so ordered that those of a pack lie close together. Its bits then pass a vertex within few
/// levels, and only those levels move them.
std::vector<int32_t> targets_in_balls(const EdgeLists& lists, const DistanceQuery& query) {
  constexpr int64_t taken = -1;
  std::vector<int64_t> times_listed(lists.vertices());
  for (int64_t column = 0; column < query.columns(lists.vertices()); ++column)
    ++times_listed[query.target_of(column)];

  std::vector<int32_t> targets;
  std::vector<int32_t> ball;
  const auto take = [&](int32_t vertex) {
    if (times_listed[vertex] == taken) return;
    targets.insert(targets.end(), std::exchange(times_listed[vertex], taken), vertex);
    ball.push_back(vertex);
  };
  for (int32_t centre = 0; centre < lists.vertices(); ++centre) {
    if (times_listed[centre] <= 0) continue;
    const int64_t end = round_up(std::ssize(targets) + 1, bfs_pack);
    ball.clear();
    take(centre);
    for (size_t head = 0; head < ball.size() && std::ssize(targets) < end; ++head) {
      for (int64_t edge = lists.starts[ball[head]];
           edge < lists.starts[ball[head] + 1] && std::ssize(targets) < end; ++edge)
        take(lists.targets[edge]);
    }
  }
  return targets;
}

/// Collective.
std::vector<RowSummary> merged(World& world, const std::vector<RowSummary>& parts) {
  std::vector<std::vector<RowSummary>> sends;
  for (int rank = 0; rank < world.size(); ++rank) {
    const Range share = Partition(std::ssize(parts), world.size()).share(rank);
    sends.emplace_back(parts.begin() + share.begin, parts.begin() + share.end);
  }
  std::vector<RowSummary> own(sends[world.rank()].size());
  for (const std::vector<RowSummary>& of_rank : world.all_to_all(sends)) {
    for (size_t row = 0; row < own.size(); ++row) own[row].merge(of_rank[row]);
  }
  return world.all_gather_joined(own);
}

}  // namespace

std::optional<LevelTotals> total_by_levels(const JobContext& context, const SparseGraph& graph,
                                           const DistanceQuery& query, std::span<const int32_t> sources) {
  World& world = context.world;
  Device& device = context.device;
  const int64_t vertices = graph.out.vertices();
  const Range own = Partition(query.columns(vertices), world.size()).share(world.rank());
  const int64_t fixed_bytes = BfsLists::bytes(graph.out) +
                              vertices * int64_t{sizeof(RowTotals) + sizeof(int64_t)} +
                              own.size() * int64_t{sizeof(int32_t)};
  const int64_t pack_bytes = bfs_scratch_bytes(BfsLists::nodes(graph.out), false);
  const int64_t ample =
      device.is_gpu() ? ceil_div(ample_cell_bytes_on_a_gpu, pack_bytes) : context.stream().threads();
  const int64_t packs =
      std::min({ample, own.size() / bfs_pack + 1, (device.memory_left() - fixed_bytes) / pack_bytes});
  if (std::ranges::min(world.all_gather(packs)) < 1) return std::nullopt;

  const std::vector<int32_t> all_targets = targets_in_balls(graph.out, query);
  const std::vector<int32_t> targets(all_targets.begin() + own.begin, all_targets.begin() + own.end);
  std::vector<int64_t> own_columns(vertices);
  for (const int32_t target : targets) ++own_columns[target];
  std::vector<int64_t> multiples(vertices);
  for (const int32_t source : sources) ++multiples[source];

  const BfsLists out(device, graph.out, query.cutoff, affordable_levels(context, graph));
  const Buffer<int32_t> seeds(device, targets);
  const Buffer<int64_t> multiples_on_device(device, multiples);
  const Buffer<std::byte> scratch(device, packs * pack_bytes);
  const Buffer<RowTotals> totals(device, vertices);
  context.stream().zero(totals.span().as<std::byte>());
  LevelCounts counts{multiples_on_device.span(), {}};
  bool is_done = true;
  Progress progress(context.logger, "shortest paths");
  for (const Range window : Range{0, own.size()}.pieces(packs * bfs_pack)) {
    progress.update(window.begin, own.size());
    world.refuse_if_cancelled();
    is_done = is_done && bfs_totals(context.stream(), out.view(), seeds.slice(window), totals.span(),
                                    query.answer == Answer::histogram ? &counts : nullptr, scratch.span());
  }
  if (std::ranges::min(world.all_gather(is_done ? 1 : 0)) == 0) return std::nullopt;

  LevelTotals found;
  const std::vector<RowTotals> of_vertices = context.stream().download(totals.span());
  for (const int32_t source : sources)
    found.summaries.push_back(of_vertices[source].summary(own_columns[source], out.weight()));
  found.summaries = merged(world, found.summaries);
  for (int64_t level = 1; level < std::ssize(counts.pairs); ++level) {
    if (counts.pairs[level] > 0) found.histogram.emplace_back(level * out.weight(), counts.pairs[level]);
  }
  return found;
}

}  // namespace rankwise::apsp
