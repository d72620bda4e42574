#include "src/group/array_shard.hpp"

#include "comm/partition.hpp"

namespace rankwise::group {
namespace {

/// This rank's cells: some rows, or some columns if ranks that shared the rows would inflate the same chunks.
Box own_cells(const World& world, const AxisLayout& along, const Box& slab) {
  Box of_rows = along.box(slab, along.own_rows(world));
  if (along.chunk_shape.empty() || !along.shards.empty() || along.shape.size() == 1 ||
      volume(slab) < along.columns())
    return of_rows;
  const int64_t other = along.axis == 0 ? 1 : 0;  // along which a rank's columns are a run
  const Box tiles = tiles_touching(whole(along.shape), along.chunk_shape);
  if (tiles[along.axis].size() >= std::min(int64_t{4} * world.size(), tiles[other].size())) return of_rows;
  Box own = tiles;
  own[other] = Partition(tiles[other].size(), world.size()).share(world.rank());
  return overlap(cells_of_tiles(own, along.chunk_shape), whole(along.shape));
}

}  // namespace

ArrayShard::ArrayShard(const JobContext& context, const GroupedArray& input)
    : values_(input.values),
      along_(input.along),
      keys_(input.keys),
      slab_(input.slab),
      own_(own_cells(context.world, along_, slab_)),
      stager_(context) {
  const TableKind kind = input.kind();
  const Range rows = own_[along_.axis];
  // Batches follow the order of the file, and take whole chunks if those fit.
  const int64_t cell_bytes =
      kind.values.type.bytes +
      ceil_div(keys_.description().type.bytes, volume(Box(slab_.begin() + along_.axis, slab_.end())));
  const bool is_in_place = values_.find_on_device(own_) != nullptr && keys_.find_on_device({rows}) != nullptr;
  const int64_t wanted = std::max(usual_batch_bytes(context.device) / cell_bytes,
                                  cells_in_a_layer_of_chunks(own_, along_.chunk_shape));
  // Every row may bring a new group to the table that is still to be sent.
  const int64_t group_bytes = context.world.size() > 1 ? kind.least_slot_bytes() / kind.columns : 0;
  const int64_t fitting = context.device.memory_limit() / parts_of_memory / (cell_bytes + group_bytes);
  batches_ = split(own_, is_in_place ? most_additions * kind.columns : std::min(wanted, fitting),
                   along_.chunk_shape);

  int64_t most_cells = 0;
  int64_t most_rows = 0;
  for (const Box& box : batches_) {
    most_cells = std::max(most_cells, volume(box));
    most_rows = std::max(most_rows, box[along_.axis].size());
  }
  if (&values_ != &keys_) value_window_.reserve(most_cells, own_);
  key_window_.reserve(most_rows, {rows});
}

Shard ArrayShard::shard() {
  return {keys_.description().type, own_[along_.axis].size(), std::ssize(batches_),
          [this](int64_t index) { return load(index); }};
}

Batch ArrayShard::load(int64_t index) {
  const Range part = batches_[index][along_.axis];
  const Box slab = without_axis(batches_[index], along_.axis);
  std::byte* const key_address = key_window_.show({part});
  std::byte* const address = &values_ == &keys_ ? key_address : value_window_.show(batches_[index]);
  return {{key_address, keys_.description().key_format(), part.size()},
          along_.in_memory(address, values_.description().key_format(), slab, part.size()),
          offset_in(slab_, slab),
          values_.description().axes[along_.axis].first + part.begin};
}

}  // namespace rankwise::group
