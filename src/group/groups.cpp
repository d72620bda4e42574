// Each rank takes its rows into a table of its own. When those grow large, and at the end, they are cut at
// common keys, and each part is merged into the table of the rank that owns its range. For small tables that
// is a reduce-scatter; for large ones it keeps any rank from holding every group.
#include "src/group/groups.hpp"

#include <numeric>

#include "comm/partition.hpp"
#include "src/io/ferry.hpp"
#include "src/percentile/places.hpp"

namespace rankwise::group {
namespace {

// A batch, and a table that is still to be sent, may each take this part of the memory.
constexpr int64_t parts_of_memory = 8;
constexpr int64_t gpu_batch_bytes = int64_t{256} << 20;
constexpr int64_t cpu_batch_bytes = int64_t{16} << 20;

Block as_row(const Buffer<uint64_t>& keys) {
  return {keys.span().as<std::byte>(), type_of<uint64_t>, 1, keys.span().size()};
}

class Owner {
 public:
  Owner(const Context& context, const TableKind& kind, const Shard& shard)
      : table(context, kind, shard.key_type, shard.rows), context_(context), kind_(kind) {}

  /// Collective. Takes its range of every rank's `partial`.
  void receive(std::optional<Accumulator>& partial) {
    World& world = context_.world;
    Digits digits;
    for (const Digits each : world.all_gather(partial->states().digits)) digits = digits.with(each);
    const Listing listing = partial->list();
    const Buffer<uint64_t> keys = partial->keys_of(listing, {0, listing.count});
    const StateTable packed(context_.device, kind_, listing.count, digits);
    combine(context_.stream(), packed.states(), {}, partial->states(), listing.from(0), listing.count);
    partial.reset();

    const std::vector<int64_t> counts = world.all_gather(listing.count);
    const int64_t total = std::accumulate(counts.begin(), counts.end(), int64_t{0});
    if (total == 0) return;
    if (borders_.empty()) {
      std::vector<int64_t> places;
      for (int rank = 1; rank < world.size(); ++rank) places.push_back(total * rank / world.size());
      borders_ = percentile::keys_at_places(context_, as_row(keys), places);
    }
    std::vector<Range> sent{{}};
    for (const Range equals : percentile::equals_in(context_, as_row(keys), borders_)) {
      sent.back().end = equals.begin;
      sent.push_back({equals.begin, listing.count});
    }
    trade(keys, packed, sent);
  }

  Accumulator table;

 private:
  void trade(const Buffer<uint64_t>& keys, const StateTable& packed, const std::vector<Range>& sent) {
    std::vector<Range> received;
    for (const std::vector<Range>& by_rank : context_.world.all_gather_lists(sent))
      received.push_back(Range{0, by_rank[context_.world.rank()].size()}.shifted(
          received.empty() ? 0 : received.back().end));
    const Buffer<uint64_t> new_keys(context_.device, received.back().end);
    const StateTable incoming(context_.device, kind_, received.back().end, packed.digits());
    context_.world.agree();

    const auto send = [&](const Block& from, const Block& to) {
      std::vector<Bytes> sends;
      std::vector<Bytes> receives;
      for (size_t rank = 0; rank < sent.size(); ++rank) {
        sends.push_back(from.slice(sent[rank]).bytes());
        receives.push_back(to.slice(received[rank]).bytes());
      }
      if (from.columns() > 0) context_.transport.all_to_all(context_.stream(), sends, receives);
    };
    send({as_row(keys).bytes(), type_of<uint64_t>, packed.slots(), 1},
         {as_row(new_keys).bytes(), type_of<uint64_t>, incoming.slots(), 1});
    for (size_t field = 0; field < packed.fields().size(); ++field)
      send(packed.fields()[field], incoming.fields()[field]);
    for (const Range part : received) table.merge(new_keys.slice(part), incoming.states(part));
  }

  Context context_;
  TableKind kind_;
  std::vector<uint64_t> borders_;  ///< The first key of each rank but the root.
};

}  // namespace

Groups find_groups(const Context& context, const TableKind& kind, const Shard& shard) {
  World& world = context.world;
  context.device.expect_unplanned(
      kind.columns == 1 ? "the table of groups"
                        : fmt::format("the table of groups, with {} columns for each,", kind.columns));
  Owner owner(context, kind, shard);
  std::optional<Accumulator> partial;
  int64_t without_key = 0;
  const int64_t rounds = std::ranges::max(world.all_gather(shard.batches));
  Progress progress(context.console, "grouping");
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
    if (round + 1 == rounds || largest > context.device.memory_limit() / parts_of_memory)
      owner.receive(partial);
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

Groups groups_of_array(const Context& context, io::Array& values, const Along& along, io::Array& keys,
                       Tracking tracking) {
  const KeyFormat value_format = values.description().key_format();
  const KeyFormat key_format = keys.description().key_format();
  const Range rows = Partition(along.rows(), context.world.size()).share(context.world.rank());
  const io::Box all_columns = io::whole(along.other_axes());

  // Batches follow the order of the file, and take whole chunks if those fit.
  const int64_t cell_bytes =
      value_format.type.bytes + ceil_div(key_format.type.bytes, io::strides_of(along.shape)[along.axis]);
  const io::Box own = along.box(all_columns, rows);
  const int64_t wanted = std::max((context.device.is_gpu() ? gpu_batch_bytes : cpu_batch_bytes) / cell_bytes,
                                  io::cells_in_a_layer_of_chunks(own, along.grain));
  const std::vector<io::Box> boxes = io::split(
      own, std::min(wanted, context.device.memory_limit() / parts_of_memory / cell_bytes), along.grain);
  int64_t most_cells = 0;
  int64_t most_rows = 0;
  for (const io::Box& box : boxes) {
    most_cells = std::max(most_cells, io::volume(box));
    most_rows = std::max(most_rows, box[along.axis].size());
  }

  context.device.expect_unplanned("a batch of rows");
  const Buffer<std::byte> value_memory(context.device, most_cells * value_format.type.bytes);
  const Buffer<std::byte> key_memory(context.device, most_rows * key_format.type.bytes);
  io::Ferry ferry(context);
  Range keys_held;
  const auto load = [&](int64_t index) {
    const Range part = boxes[index][along.axis];
    const io::Box slab = io::without_axis(boxes[index], along.axis);
    if (std::exchange(keys_held, part) != part) ferry.load(keys, {part}, key_memory.span().address());
    std::byte* const address = (&values == &keys ? key_memory : value_memory).span().address();
    if (&values != &keys) ferry.load(values, boxes[index], address);
    return Batch{{key_memory.span().address(), key_format, part.size()},
                 along.in_memory(address, value_format, slab, part.size()),
                 io::offset_in(all_columns, slab),
                 values.description().axes[along.axis].first + part.begin};
  };
  return find_groups(context, {value_format, along.columns(), tracking},
                     {key_format.type, rows.size(), std::ssize(boxes), load});
}

Census take_census(const Context& context, io::Array& keys) {
  const io::Array::Description& description = keys.description();
  const Groups groups =
      groups_of_array(context, keys, {description.shape, 0, description.grain}, keys, {.counts = true});
  const Buffer<int64_t> rows(context.device, groups.own.size());
  finish(context.stream(), groups.table.states(), groups.listing.from(0), groups.own.size(),
         {.count = rows.span().address()});
  const Buffer<uint64_t> own = groups.table.keys_of(groups.listing, {0, groups.own.size()});
  return {context.world.all_gather_joined(context.stream().download(own.span())),
          context.world.all_gather_joined(context.stream().download(rows.span())), groups.rows_without_key};
}

}  // namespace rankwise::group
