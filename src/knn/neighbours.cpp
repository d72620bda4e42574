#include "src/knn/neighbours.hpp"

#include "comm/partition.hpp"
#include "src/knn/batch_search.hpp"

namespace rankwise::knn {
namespace {

Refusal describe_flaw(const SearchSetting& setting, const PointSource& source, int64_t index) {
  const int64_t width = setting.problem.width;
  const Block stored = source.fetch({index, index + 1});
  const std::vector<std::byte> bytes = setting.context.stream().download(stored.bytes());
  const Points point{bytes.data(), stored.type(), 1, width};
  int64_t axis = 0;
  while (axis + 1 < width && std::fabs(point(0, axis)) <= setting.largest()) ++axis;
  const double value = point(0, axis);
  const std::string flaw = std::isnan(value)   ? "is missing; fill it in, or leave out the row or the column"
                           : std::isinf(value) ? "is infinite; correct it, or leave out the row or the column"
                                               : fmt::format(
                                                     "is {}, and past {:.2g} a distance can overflow; "
                                                     "correct it or scale the data",
                                                     value, setting.largest());
  const Array::Description& array = source.array;
  const std::string place =
      array.names.column ? "column " + array.names.column(axis) : fmt::format("coordinate {}", axis);
  return bad_input("{}, row {}: {} {}", array.label, array.row_number(index), place, flaw);
}

/// Collective. The first flawed query goes before the first flawed row of the data.
void refuse_flaws(const SearchSetting& setting, const PointSource& queries) {
  World& world = setting.context.world;
  const SearchErrors own = setting.context.stream().download(Span(setting.errors, 1)).front();
  FirstRow query{};
  bool has_flaw = false;
  for (const SearchErrors& each : world.all_gather(own)) {
    if (!setting.problem.is_self_join) query.inverted = std::max(query.inverted, each.query.inverted);
    has_flaw = has_flaw || query || each.data;
  }
  if (query && query.inverted == own.query.inverted) throw describe_flaw(setting, queries, query.row());
  if (!query && own.data)
    throw describe_flaw(setting, setting.data, own.data.row() - setting.problem.rows.begin);
  if (has_flaw) world.agree();
  if (own.bound)
    throw fault("{}, row {}: the filter's error bound did not hold on this device", setting.data.array.label,
                own.bound.row());
}

}  // namespace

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

void find_neighbours(const JobContext& context, const Problem& problem, const Plan& plan,
                     const PointSource& data, const OpenQueries& open_queries, const Schedule& schedule,
                     const std::function<void(Found)>& take) {
  Stream& stream = context.stream();
  std::vector<Range> own(schedule.batches);
  for (int64_t batch = 0; batch < schedule.batches; ++batch)
    own[batch] = schedule.share(batch, context.world.rank());
  const PointSource queries = open_queries(own);
  const Buffer<SearchErrors> errors(context.device, 1);
  stream.zero(errors.span().as<std::byte>());
  const SearchSetting setting{context, problem, plan, data, errors.span().address()};

  // So that a flaw in a late query is not found after hours, or after some answers were printed.
  if (schedule.batches > 1 && schedule.queries == problem.queries && !problem.is_self_join) {
    for (const Range some : own)
      note_flaws(stream, Points::of(queries.fetch(some)), some.begin, setting.largest(),
                 &setting.errors->query);
    refuse_flaws(setting, queries);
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
    refuse_flaws(setting, queries);
    take(std::move(found));
    done += count;
  }
}

}  // namespace rankwise::knn
