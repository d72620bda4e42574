// Each rank takes its rows into a table of its own, and hands it to the owners when it grows large, and at
// the end.
#include "src/group/groups.hpp"

#include "src/group/key_range_owner.hpp"

namespace rankwise::group {

std::string name_of_table(const TableKind& kind) {
  return kind.columns == 1 ? "the table of groups"
                           : fmt::format("the table of groups, with {} columns for each,", kind.columns);
}

Groups list_groups(World& world, Accumulator table, int64_t without_key) {
  Listing listing = table.list();
  Groups groups{std::move(table), std::move(listing), {}};
  const auto of_rank = world.all_gather(std::array{groups.listing.count, without_key});
  for (int rank = 0; rank < world.size(); ++rank) {
    if (rank == world.rank()) groups.own = Range{0, groups.listing.count}.shifted(groups.total);
    groups.total += of_rank[rank][0];
    groups.rows_without_key += of_rank[rank][1];
  }
  return groups;
}

Groups find_groups(const JobContext& context, const TableKind& kind, const Shard& shard) {
  World& world = context.world;
  const Device::Unplanned unplanned(context.device, name_of_table(kind));
  // Ranks that held their tables longer would each end up with most groups.
  const int64_t most_unsent =
      std::min(context.device.memory_limit() / parts_of_memory, 2 * usual_batch_bytes(context.device));
  KeyRangeOwner owner(context, kind, shard.key_type, shard.rows);
  std::optional<Accumulator> partial;
  int64_t without_key = 0;
  const int64_t rounds = std::ranges::max(world.all_gather(shard.batches));
  Progress progress(context.logger, "grouping");
  for (int64_t round = 0; round < rounds; ++round) {
    progress.update(round, rounds);
    if (world.size() > 1 && !partial) partial.emplace(context, kind, shard.key_type, shard.rows);
    if (round < shard.batches) {
      const Batch batch = shard.load(round);
      const int64_t missing = (partial ? *partial : owner.table).add(batch);
      if (batch.first_column == 0) without_key += missing;
    }
    if (!partial) continue;
    const int64_t largest = std::ranges::max(world.all_gather(partial->bytes()));
    if (round + 1 == rounds || largest > most_unsent)
      owner.receive(std::exchange(partial, std::nullopt), most_unsent);
  }
  return list_groups(world, std::move(owner.table), without_key);
}

}  // namespace rankwise::group
