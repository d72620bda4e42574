#include "src/knn/setting.hpp"

#include "kernels/knn/lists.hpp"
#include "src/core/row_exchange.hpp"
#include "src/knn/lists.hpp"

namespace rankwise::knn {
namespace {

/// Collective. The points of this rank's region, and their numbers.
std::pair<BlockBuffer, Lists<int64_t>> deal_points(const JobContext& context, const Regions& regions,
                                                   const Block& shard, int64_t first_row) {
  Device& device = context.device;
  Ordering order(device, shard.rows());
  const RowExchange to_regions = RowExchange::planned(
      context.world, sort_by_region(device, regions, Points::of(shard), first_row, order));
  const BlockBuffer sorted(device, shard.type(), shard.rows(), shard.columns());
  const Lists<int64_t> numbers(device, shard.rows(), 1);
  gather_points(context.stream(), Points::of(shard), order, sorted.block().bytes().address(), first_row,
                numbers.all().address());
  const int64_t arriving = to_regions.received.back().end;
  std::pair dealt{BlockBuffer(device, shard.type(), arriving, shard.columns()),
                  Lists<int64_t>(device, arriving, 1)};
  context.world.agree();
  to_regions.run(context, sorted.block(), dealt.first.block());
  to_regions.run(context, numbers.block(), dealt.second.block());
  return dealt;
}

}  // namespace

void SearchSetting::refuse_flaws(ArrayPoints& queries) const {
  World& world = context.world;
  const SearchErrors own = context.stream().download(Span(errors, 1)).front();
  FirstRow query{};
  bool has_flaw = false;
  for (const SearchErrors& each : world.all_gather(own)) {
    if (!problem.is_self_join) query.inverted = std::max(query.inverted, each.query.inverted);
    has_flaw = has_flaw || query || each.data;
  }
  if (query && query.inverted == own.query.inverted) throw queries.describe_flaw(query.row(), largest());
  if (!query && own.data) throw data.describe_flaw(own.data.row() - problem.rows.begin, largest());
  if (has_flaw) world.agree();
  if (own.bound)
    throw fault("{}, row {}: the filter's error bound did not hold on this device", data.label(),
                own.bound.row());
}

std::shared_ptr<const Trees> SearchSetting::trees(bool by_regions) const {
  const bool has_borders = by_regions && context.world.size() > 1;
  if (kept_trees != nullptr && *kept_trees && (*kept_trees)->borders.has_value() == has_borders)
    return *kept_trees;
  if (kept_trees != nullptr) kept_trees->reset();
  const Lifetime lifetime = kept_trees != nullptr ? Lifetime::lasting : Lifetime::call;
  const Block shard = data.fetch(own_shard());
  const int64_t first_row = problem.rows.begin + own_shard().begin;
  note_flaws(context.stream(), Points::of(shard), first_row, largest(), &errors->data);
  const auto planted = std::make_shared<Trees>();
  if (has_borders) {
    const Regions regions =
        planted->borders.emplace(context, Points::of(shard), largest(), lifetime).regions();
    // The plan allows for far more points than a sample is likely to leave in a region.
    const Device::Unplanned unplanned(context.device, "the points of a region");
    const auto [points, numbers] = deal_points(context, regions, shard, first_row);
    planted->all = plant_trees(context.device, Points::of(points.block()), {0, numbers.all().address()},
                               largest(), lifetime);
  } else {
    planted->all = plant_trees(context.device, Points::of(shard), {first_row, nullptr}, largest(), lifetime);
  }
  if (kept_trees != nullptr) *kept_trees = planted;
  return planted;
}

}  // namespace rankwise::knn
