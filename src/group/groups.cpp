// Each rank takes its rows into a table of its own, and hands it to the owners when it grows large, and at
// the end.
#include "src/group/groups.hpp"

#include "comm/partition.hpp"
#include "src/core/device_stager.hpp"
#include "src/group/key_range_owner.hpp"

namespace rankwise::group {
namespace {

// A batch, and a table that is still to be sent, may each take this part of the memory.
constexpr int64_t parts_of_memory = 8;
constexpr int64_t gpu_batch_bytes = int64_t{256} << 20;
constexpr int64_t cpu_batch_bytes = int64_t{16} << 20;

/// This rank's cells: some rows, or some columns if ranks that shared the rows would inflate the same chunks.
Box own_cells(const World& world, const AxisLayout& along) {
  const Box of_rows = along.box(whole(along.other_axes()), along.own_rows(world));
  if (along.chunk_shape.empty() || !along.shards.empty() || along.shape.size() == 1) return of_rows;
  const int64_t other = along.axis == 0 ? 1 : 0;  // along which a rank's columns are a run
  const Box tiles = tiles_touching(whole(along.shape), along.chunk_shape);
  if (tiles[along.axis].size() >= std::min<int64_t>(4 * world.size(), tiles[other].size())) return of_rows;
  Box own = tiles;
  own[other] = Partition(tiles[other].size(), world.size()).share(world.rank());
  return overlap(cells_of_tiles(own, along.chunk_shape), whole(along.shape));
}

}  // namespace

Groups find_groups(const JobContext& context, const TableKind& kind, const Shard& shard) {
  World& world = context.world;
  const Device::Unplanned unplanned(
      context.device, kind.columns == 1
                          ? "the table of groups"
                          : fmt::format("the table of groups, with {} columns for each,", kind.columns));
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
    if (round + 1 < rounds && largest <= context.device.memory_limit() / parts_of_memory) continue;
    owner.receive(std::exchange(partial, std::nullopt), context.device.memory_limit() / parts_of_memory);
  }

  Listing listing = owner.table.list();
  Groups groups{std::move(owner.table), std::move(listing), {}};
  const auto of_rank = world.all_gather(std::array{groups.listing.count, without_key});
  for (int rank = 0; rank < world.size(); ++rank) {
    if (rank == world.rank()) groups.own = Range{0, groups.listing.count}.shifted(groups.total);
    groups.total += of_rank[rank][0];
    groups.rows_without_key += of_rank[rank][1];
  }
  return groups;
}

Groups groups_of_array(const JobContext& context, Array& values, const AxisLayout& along, Array& keys,
                       Tracking tracking) {
  const KeyFormat value_format = values.description().key_format();
  const KeyFormat key_format = keys.description().key_format();
  const Box own = own_cells(context.world, along);
  const Range rows = own[along.axis];
  const Box all_columns = whole(along.other_axes());

  // Batches follow the order of the file, and take whole chunks if those fit.
  const int64_t cell_bytes =
      value_format.type.bytes + ceil_div(key_format.type.bytes, strides_of(along.shape)[along.axis]);
  const bool is_in_place = values.find_on_device(own) != nullptr && keys.find_on_device({rows}) != nullptr;
  const int64_t wanted =
      is_in_place ? volume(own)
                  : std::max((context.device.is_gpu() ? gpu_batch_bytes : cpu_batch_bytes) / cell_bytes,
                             cells_in_a_layer_of_chunks(own, along.chunk_shape));
  // Every row may bring a new group to the table that is still to be sent.
  const TableKind kind{value_format, along.columns(), tracking};
  const int64_t group_bytes = context.world.size() > 1 ? kind.least_slot_bytes() / along.columns() : 0;
  const std::vector<Box> boxes = split(
      own, std::min(wanted, context.device.memory_limit() / parts_of_memory / (cell_bytes + group_bytes)),
      along.chunk_shape);
  int64_t most_cells = 0;
  int64_t most_rows = 0;
  for (const Box& box : boxes) {
    most_cells = std::max(most_cells, volume(box));
    most_rows = std::max(most_rows, box[along.axis].size());
  }

  const Device::Unplanned unplanned(context.device, "a batch of rows");
  DeviceStager stager(context);
  DeviceWindow value_window(stager, values);
  DeviceWindow key_window(stager, keys);
  if (&values != &keys) value_window.reserve(most_cells, own);
  key_window.reserve(most_rows, {rows});
  const auto load = [&](int64_t index) {
    const Range part = boxes[index][along.axis];
    const Box slab = without_axis(boxes[index], along.axis);
    std::byte* const key_address = key_window.show({part});
    std::byte* const address = &values == &keys ? key_address : value_window.show(boxes[index]);
    return Batch{{key_address, key_format, part.size()},
                 along.in_memory(address, value_format, slab, part.size()),
                 offset_in(all_columns, slab),
                 values.description().axes[along.axis].first + part.begin};
  };
  return find_groups(context, kind, {key_format.type, rows.size(), std::ssize(boxes), load});
}

KeyCounts count_keys(const JobContext& context, Array& keys) {
  const Groups groups =
      groups_of_array(context, keys, AxisLayout::of(keys.description()), keys, {.counts = true});
  const Device::Unplanned unplanned(context.device, "the table of groups");
  const Buffer<int64_t> rows(context.device, groups.own.size());
  finish(context.stream(), groups.table.states(), groups.listing.from(0), groups.own.size(),
         {.count = rows.span().address()});
  const Buffer<uint64_t> own = groups.table.keys_of(groups.listing, {0, groups.own.size()});
  return {context.world.all_gather_joined(context.stream().download(own.span())),
          context.world.all_gather_joined(context.stream().download(rows.span())), groups.rows_without_key};
}

}  // namespace rankwise::group
