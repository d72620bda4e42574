#include "src/knn/neighbours.hpp"

#include "comm/partition.hpp"
#include "src/knn/batch_search.hpp"

namespace rankwise::knn {

Schedule Schedule::in_order(Range queries, int64_t at_once, int ranks) {
  return {queries.size(), ceil_div(queries.size(), at_once), [=](int64_t batch, int rank) {
            const Range all =
                Range{batch * at_once, (batch + 1) * at_once}.shifted(queries.begin).within(queries);
            return Partition(all.size(), ranks).share(rank).shifted(all.begin);
          }};
}

Schedule Schedule::by_shards(const std::vector<Range>& shards, int64_t at_once) {
  const int64_t longest = std::ranges::max(shards, {}, &Range::size).size();
  const int64_t each = at_once / std::ssize(shards);
  if (each == 0 || longest > 2 * ceil_div(shards.back().end, std::ssize(shards)))
    return in_order({0, shards.back().end}, at_once, static_cast<int>(shards.size()));
  return {shards.back().end, ceil_div(longest, each), [=](int64_t batch, int rank) {
            return Range{batch * each, (batch + 1) * each}.shifted(shards[rank].begin).within(shards[rank]);
          }};
}

void find_neighbours(const SearchSetting& setting, const OpenQueries& open_queries, const Schedule& schedule,
                     const std::function<void(Found)>& take) {
  const JobContext& context = setting.context;
  const Problem& problem = setting.problem;
  const Plan& plan = setting.plan;
  Stream& stream = context.stream();
  std::vector<Range> own(schedule.batches);
  for (int64_t batch = 0; batch < schedule.batches; ++batch)
    own[batch] = schedule.share(batch, context.world.rank());
  ArrayPoints& queries = open_queries(own);

  // So that a flaw in a late query is not found after hours, or after some answers were printed.
  if (schedule.batches > 1 && schedule.queries == problem.queries && !problem.is_self_join) {
    for (const Range some : own)
      note_flaws(stream, Points::of(queries.fetch(some)), some.begin, setting.largest(),
                 &setting.errors->query);
    setting.refuse_flaws(queries);
  }

  Progress progress(context.logger, "neighbours");
  const BatchSearch search = plan.keeps_trees ? search_in_regions(setting) : search_in_shards(setting);
  for (int64_t index = 0, done = 0; index < schedule.batches; ++index) {
    std::vector<Range> shares(context.world.size());
    for (int rank = 0; rank < context.world.size(); ++rank) shares[rank] = schedule.share(index, rank);
    const int64_t count = total_size(shares);
    const auto [rows, k] = std::pair(own[index].size(), problem.k);
    const auto tell_progress = [&](int64_t searched) {
      progress.update(done + count * searched / plan.shard_rows, schedule.queries);
    };
    tell_progress(0);
    Found found{own[index], {context.device, rows * k}, {context.device, rows * k}};
    search({shares,
            queries.fetch(own[index]),
            {{found.neighbours.span().address(), rows, k}, {found.distances.span().address(), rows, k}},
            tell_progress});
    setting.refuse_flaws(queries);
    take(std::move(found));
    done += count;
  }
}

}  // namespace rankwise::knn
