// Each rank takes its rows into a table of its own, and hands it to the owners when it grows large, and at
// the end.
#include "src/group/groups.hpp"

#include "src/group/key_range_owner.hpp"

namespace rankwise::group {
namespace {

// A GPU reads fastest from a multiple of so many.
constexpr int64_t aligned_rows = 256;

/// The groups of a rank's own rows, which are still to be sent.
struct PartialTable {
  Accumulator table;
  int64_t rows = 0;

  explicit PartialTable(Accumulator empty) : table(std::move(empty)) {}

  /// So many more would add `bytes`, if groups go on coming as they have.
  int64_t rows_within(int64_t bytes) const {
    return static_cast<int64_t>(std::min<int128>(int128{rows} * bytes / (table.bytes() + 1), most_additions));
  }
};

}  // namespace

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
  const int64_t room = context.device.memory_limit() / parts_of_memory;
  // Ranks that held their tables longer would each end up with most groups.
  const int64_t most_unsent = std::min(room, 2 * usual_batch_bytes(context.device));
  // Every row may bring a new group. CPU ranks share their host's memory, and so take smaller steps.
  const int64_t step_bytes = context.device.is_gpu() ? room : most_unsent / 2;
  const int64_t safe_rows = step_bytes / kind.least_slot_bytes() + 1;
  KeyRangeOwner owner(context, kind, shard.key_type, shard.rows);
  std::optional<PartialTable> partial;
  int64_t without_key = 0;
  int64_t batches = 0;
  Batch rest{};
  const auto add = [&](Accumulator& table, int64_t rows) {
    const int64_t missing = table.add(rest.slice({0, rows}));
    if (rest.first_column == 0) without_key += missing;
    rest = rest.slice({rows, rest.keys.rows});
  };
  Progress progress(context.logger, "grouping");
  for (bool has_more = true; has_more;) {
    progress.update(batches, std::max<int64_t>(shard.batches, 1));
    if (rest.keys.rows == 0 && batches < shard.batches) rest = shard.load(batches++);
    if (world.size() == 1) {
      if (rest.keys.rows > 0) add(owner.table, rest.keys.rows);
      has_more = batches < shard.batches;
      continue;
    }
    if (!partial) partial.emplace(Accumulator(context, kind, shard.key_type, shard.rows));
    while (rest.keys.rows > 0 && partial->table.bytes() <= most_unsent) {
      const int64_t most = std::max(safe_rows, partial->rows_within(most_unsent / 2));
      const int64_t rows = std::min(rest.keys.rows, most < aligned_rows ? most : most - most % aligned_rows);
      add(partial->table, rows);
      partial->rows += rows;
    }
    bool is_full = false;
    has_more = false;
    for (const auto& [full, more] : world.all_gather(std::array{
             partial->table.bytes() > most_unsent, rest.keys.rows > 0 || batches < shard.batches})) {
      is_full = is_full || full;
      has_more = has_more || more;
    }
    if (!is_full && has_more) continue;
    std::optional<Accumulator> table(std::move(partial->table));
    partial.reset();
    owner.receive(std::move(table), room);
  }
  return list_groups(world, std::move(owner.table), without_key);
}

}  // namespace rankwise::group
