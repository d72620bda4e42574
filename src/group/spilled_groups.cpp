// Each rank puts its table aside whenever that is full. All then merge their runs, a range of keys at a time.
#include "src/group/spilled_groups.hpp"

#include "src/group/key_range_owner.hpp"
#include "src/group/sorted_runs.hpp"

namespace rankwise::group {
namespace {

// Beside its state: its key, its cells of the hash table, and what sorting it takes.
constexpr int64_t bytes_to_find_a_group = 48;

/// Collective. The refusal, if `work` has run out of memory on any rank.
std::optional<AgreedRefusal> shortage_in(World& world, const std::function<void()>& work) {
  std::optional<AgreedRefusal> refusal;
  try {
    work();
    world.agree();
  } catch (const AgreedRefusal& agreed) {
    refusal = agreed;
  } catch (const Refusal& own) {
    refusal = world.agree_to_refuse(own);
  }
  if (refusal && (refusal->remedies.empty() || refusal->remedies.front().option != more_memory().option))
    throw AgreedRefusal(*refusal);
  return refusal;
}

/// Returns the number of rows without a key.
int64_t fill_runs(const JobContext& context, const TableKind& kind, const Shard& shard, int64_t most_groups,
                  SortedRuns& runs) {
  std::optional<Accumulator> table;
  int64_t without_key = 0;
  Progress progress(context.logger, "grouping");
  for (int64_t index = 0; index < shard.batches; ++index) {
    progress.update(index, shard.batches);
    const Batch batch = shard.load(index);
    for (const Range rows : Range{0, batch.keys.rows}.pieces(ceil_div(most_groups, 2))) {
      if (!table) table.emplace(context, kind, shard.key_type, ceil_div(most_groups, 4));
      const int64_t missing = table->add(batch.slice(rows));
      if (batch.first_column == 0) without_key += missing;
      if (2 * table->states().slots > most_groups) runs.add(*std::exchange(table, std::nullopt));
    }
  }
  if (table) runs.add(*table);
  return without_key;
}

void take_in_parts(const JobContext& context, const TableKind& kind, std::unique_ptr<ArrayShard> input,
                   int64_t most_groups, const PartTaker& taker) {
  taker.start();
  const ElementType key_type = input->shard().key_type;
  SortedRuns runs(context, kind);
  const int64_t without_key = fill_runs(context, kind, input->shard(), most_groups, runs);
  input.reset();
  const std::vector<uint64_t> lasts = runs.cut(most_groups);
  Progress progress(context.logger, "merging groups");
  int64_t groups_before = 0;
  for (const uint64_t& last : lasts) {
    progress.update(&last - lasts.data(), std::ssize(lasts));
    KeyRangeOwner owner(context, kind, key_type, most_groups / 2);
    std::optional<Accumulator> partial;
    if (context.world.size() > 1) partial.emplace(context, kind, key_type, most_groups / 2);
    runs.merge_into(partial ? *partial : owner.table, last);
    if (partial) owner.receive(std::move(partial), context.device.memory_limit() / parts_of_memory);
    Groups part = list_groups(context.world, std::move(owner.table), without_key);
    part.own = part.own.shifted(groups_before);
    groups_before = part.total += groups_before;
    taker.take(part);
  }
}

}  // namespace

std::optional<Groups> groups_in_memory(const JobContext& context, const GroupedArray& input,
                                       int64_t bytes_for_results) {
  const Device::Unplanned unplanned(context.device, name_of_table(input.kind()));
  std::optional<Groups> whole;
  const std::optional<AgreedRefusal> shortage = shortage_in(context.world, [&] {
    whole.emplace(find_groups(context, input.kind(), ArrayShard(context, input).shard()));
    // The keys are held twice on their way out.
    const int64_t needed = std::max(2 * whole->own.size() * int64_t{sizeof(uint64_t)}, bytes_for_results);
    if (needed > context.device.memory_left()) context.device.allocate(needed);
  });
  if (shortage) whole.reset();
  return whole;
}

void groups_in_parts(const JobContext& context, const GroupedArray& input, const PartTaker& taker) {
  const TableKind kind = input.kind();
  const Device::Unplanned unplanned(context.device, name_of_table(kind));
  // How wide exact sums become shows only as they are made.
  const int64_t group_bytes = kind.least_slot_bytes() + bytes_to_find_a_group;
  for (int64_t most = std::max<int64_t>(context.device.memory_limit() / 5 / group_bytes, 1);;
       most = ceil_div(most, 4)) {
    const std::optional<AgreedRefusal> shortage = shortage_in(context.world, [&] {
      take_in_parts(context, kind, std::make_unique<ArrayShard>(context, input), most, taker);
    });
    if (!shortage) return;
    if (most == 1) throw AgreedRefusal(*shortage);
  }
}

KeyCounts count_keys(const JobContext& context, Array& keys) {
  KeyCounts counts;
  const auto take = [&](const Groups& groups) {
    const Device::Unplanned unplanned(context.device, "the table of groups");
    const Buffer<int64_t> rows(context.device, groups.own.size());
    finish(context.stream(), groups.table.states(), groups.listing.from(0), groups.own.size(),
           {.count = rows.span().address()});
    const Buffer<uint64_t> own = groups.table.keys_of(groups.listing, {0, groups.own.size()});
    const auto append = [&]<class T>(std::vector<T>& all, const Buffer<T>& more) {
      const std::vector<T> joined = context.world.all_gather_joined(context.stream().download(more.span()));
      all.insert(all.end(), joined.begin(), joined.end());
    };
    append(counts.keys, own);
    append(counts.rows, rows);
    counts.rows_without_key = groups.rows_without_key;
  };
  const AxisLayout along = AxisLayout::of(keys.description());
  const GroupedArray input{keys, along, keys, {.counts = true}};
  if (const std::optional<Groups> whole = groups_in_memory(context, input, 0)) {
    take(*whole);
  } else {
    groups_in_parts(context, input, {[&] { counts = {}; }, take});
  }
  return counts;
}

}  // namespace rankwise::group
