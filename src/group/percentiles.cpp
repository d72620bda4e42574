// A pass brings the values of a tile's groups together. They are then columns like any others, of unequal
// lengths.
#include "src/group/percentiles.hpp"

#include <numeric>

#include "comm/partition.hpp"
#include "kernels/group/members.hpp"
#include "src/core/library/weights.hpp"
#include "src/core/selection/weighted.hpp"
#include "src/group/spilled_groups.hpp"

namespace rankwise::group {
namespace {

using percentile::longest_column;

constexpr int64_t batch_bytes = int64_t{64} << 20;

/// Some columns of some groups.
struct Tile {
  Box slab;
  Range groups;
};

class TileMembers {
 public:
  TileMembers(const JobContext& context, const KeyCounts& key_counts, const Tile& tile,
              const KeyFormat& format)
      : context_(context),
        columns_(volume(tile.slab)),
        format_(format),
        group_keys_(context.device, std::vector(key_counts.keys.begin() + tile.groups.begin,
                                                key_counts.keys.begin() + tile.groups.end)),
        filled_(context.device, std::vector<int64_t>(tile.groups.size())) {
    std::vector<int64_t> starts{0};
    std::partial_sum(key_counts.rows.begin() + tile.groups.begin, key_counts.rows.begin() + tile.groups.end,
                     std::back_inserter(starts));
    starts_ = {context.device, starts};
    value_keys_ = {context.device, starts.back() * columns_ * format.key_type().bytes};
    tops_ = {context.device, tile.groups.size() * columns_};
    lengths_ = {context.device, tile.groups.size() * columns_};
    describe_members(context.stream(), members(), columns_, tops_.span(), lengths_.span());
  }

  /// In the order of the file: the axes before that of the rows are cut first.
  void collect(DeviceStager& stager, Array& values, const AxisLayout& along, const Box& slab,
               Array& keys) const {
    const KeyFormat key_format = keys.description().key_format();
    const int64_t inner = volume(Box(slab.begin() + along.axis, slab.end()));
    const int64_t room = std::min(batch_bytes, context_.device.memory_limit() / 8);
    const int64_t place_bytes = key_format.type.bytes + int64_t{sizeof(Range)};
    const int64_t rows_at_once =
        std::clamp<int64_t>(room / (inner * format_.type.bytes + place_bytes), 1, along.rows());
    const int64_t columns_at_once =
        std::clamp((room / rows_at_once - place_bytes) / format_.type.bytes, inner, columns_);
    const std::vector<Box> parts =
        split(slab, columns_at_once,
              along.chunk_shape.empty() ? Shape() : without_axis(along.chunk_shape, along.axis));

    const Buffer<std::byte> value_memory(context_.device,
                                         rows_at_once * columns_at_once * format_.type.bytes);
    const Buffer<std::byte> key_memory(context_.device, rows_at_once * key_format.type.bytes);
    const Buffer<Range> places(context_.device, rows_at_once);
    for (const Range rows : Range{0, along.rows()}.pieces(rows_at_once)) {
      stager.load(keys, {rows}, key_memory.span().address());
      place_members(context_.stream(), {key_memory.span().address(), key_format, rows.size()}, members(),
                    columns_, places.span());
      for (const Box& part : parts) {
        stager.load(values, along.box(part, rows), value_memory.span().address());
        move_members(context_.stream(),
                     along.in_memory(value_memory.span().address(), format_, part, rows.size()),
                     offset_in(slab, part), places.span(), members());
      }
    }
  }

  /// `groups` counts the tile's.
  percentile::LocalColumns share(Range groups, int64_t longest) const {
    const Range own{groups.begin * columns_, groups.end * columns_};
    const Columns columns{value_keys_.span().address(),
                          format_.of_keys(format_.can_be_missing()),
                          own.size(),
                          longest,
                          1,
                          longest,
                          lengths_.slice(own),
                          tops_.slice(own)};
    percentile::LocalColumns share = percentile::LocalColumns::in_memory(columns, false);
    share.format = format_;
    return share;
  }

  void write_distinct(DeviceStager& stager, const Tile& tile, const BoxSink& sink) const {
    const Buffer<uint32_t> cells(context_.device, 2 * value_keys_.span().size() / format_.key_type().bytes);
    const Buffer<int64_t> counts(context_.device, tops_.span().size());
    const Columns columns{.address = value_keys_.span().address(),
                          .format = {},
                          .lengths = lengths_.span(),
                          .tops = tops_.span()};
    count_distinct(context_.stream(), columns, format_, cells.span(), counts.span());
    stager.store(counts.span().as<std::byte>().address(), with_axis(tile.slab, 0, tile.groups),
                 sizeof(int64_t), sink, distinct_dataset);
  }

 private:
  Members members() const {
    return {group_keys_.span(), starts_.span(), filled_.span(), value_keys_.span().address()};
  }

  JobContext context_;
  int64_t columns_;
  KeyFormat format_;
  Buffer<uint64_t> group_keys_;
  Buffer<int64_t> filled_;
  Buffer<int64_t> starts_;
  Buffer<std::byte> value_keys_;
  Buffer<int64_t> tops_;
  Buffer<int64_t> lengths_;
};

/// This rank's tiles, each of which fits its memory and takes one pass over the input.
std::vector<Tile> plan_tiles(const JobContext& context, const AxisLayout& along, ElementType type,
                             const KeyCounts& key_counts, const MemberOptions& options) {
  if (key_counts.rows.empty()) return {};
  const int64_t percents = std::ssize(options.percentiles.percents);
  const int64_t value_bytes =
      KeyFormat::of(type).key_type().bytes + (options.counts_distinct ? 2 * int64_t{sizeof(uint32_t)} : 0);
  const auto bytes_of = [&](int64_t rows) {
    return rows * value_bytes + (3 * percents + 6) * int64_t{sizeof(int64_t)} +
           (rows > longest_column ? percentile::search_bytes_per_column : 0);
  };
  const int64_t room = context.device.memory_limit() / 4 * 3;
  const int64_t largest = std::ranges::max(key_counts.rows);
  if (options.counts_distinct && largest >= std::numeric_limits<uint32_t>::max())
    throw out_of_resources("different values are counted in groups of under 2^32 rows, and one has {}",
                           largest);
  if (bytes_of(largest) > room) {
    throw out_of_resources("{} of a group of {} need {} on a rank, which has {}",
                           percents > 0 ? "percentiles" : "the different values", counted(largest, "row"),
                           readable_bytes(bytes_of(largest) / 3 * 4),
                           readable_bytes(context.device.memory_limit())) |
        more_memory();
  }
  int64_t all_groups = 0;
  for (const int64_t rows : key_counts.rows) all_groups += bytes_of(rows);

  const int ranks = context.world.size();
  const int64_t width = std::clamp<int64_t>(room / all_groups, 1, ceil_div(along.columns(), ranks));
  const std::vector<Box> slabs = split(whole(along.other_axes()), width);
  const int64_t enough = ceil_div(all_groups, ceil_div(ranks, std::ssize(slabs)));
  std::vector<Range> runs{{}};
  int64_t held = 0;
  for (const int64_t rows : key_counts.rows) {
    if (held >= enough || held + bytes_of(rows) > room) {
      runs.push_back({runs.back().end, runs.back().end});
      held = 0;
    }
    held += bytes_of(rows);
    ++runs.back().end;
  }

  std::vector<Tile> tiles;
  const Range own = Partition(std::ssize(slabs) * std::ssize(runs), ranks).share(context.world.rank());
  for (int64_t index = own.begin; index < own.end; ++index)
    tiles.push_back({slabs[index / runs.size()], runs[index % runs.size()]});
  return tiles;
}

/// Collective.
void announce(const World& world, const KeyColumns& columns, const KeyCounts& found,
              const KeySink& take_keys) {
  const int64_t groups = std::ssize(found.keys);
  const Range own = Partition(groups, world.size()).share(world.rank());
  take_keys({groups, found.rows_without_key, [&](const BoxSink& to) {
               columns.write(to, own, std::span(found.keys).subspan(own.begin, own.size()));
             }});
}

void by_weights(Session& session, KeyedInput& keyed, const Input& given, const MemberOptions& options,
                const KeySink& take_keys, const BoxSink& sink) {
  const JobContext context = session.context();
  const ArrayPointer weights = open_weights(session, given, keyed.values);
  const KeyColumns columns(context, keyed);
  const KeyCounts found = count_keys(context, columns.array());
  announce(context.world, columns, found, take_keys);
  percentile::weighted_percentiles(session, keyed.values, *weights,
                                   {&columns.array(), found.keys, found.rows}, options.percentiles,
                                   options.min_count, sink);
}

}  // namespace

void percentiles_of_groups(Session& session, KeyedInput& keyed, const MemberOptions& options,
                           const KeySink& take_keys, const BoxSink& sink) {
  if (const Weights& weights = options.percentiles.weights)
    return by_weights(session, keyed, *weights, options, take_keys, sink);
  const JobContext context = session.context();
  InputArray& input = keyed.values;
  const Range all_rows{0, input.rows()};
  for (InputArray& key : keyed.keys) key.gather(session, {{all_rows}}, context.device.memory_left() / 32);
  if (keyed.passing) keyed.passing->gather(session, {{all_rows}}, context.device.memory_left() / 32);
  const KeyColumns key_columns(context, keyed);
  const KeyCounts key_counts = count_keys(context, key_columns.array());
  const AxisLayout along = AxisLayout::of(input.description());
  const std::vector<Tile> tiles = plan_tiles(context, along, input.description().type, key_counts, options);
  std::vector<Box> boxes;
  for (const Tile& tile : tiles) {
    if (boxes.empty() || boxes.back() != along.box(tile.slab, all_rows))
      boxes.push_back(along.box(tile.slab, all_rows));
  }
  input.gather(session, boxes, context.device.memory_left() / 16);
  Array& values = *input.array;

  announce(context.world, key_columns, key_counts, take_keys);

  const Packing packing = values.description().packing.value_or(Packing{});
  percentile::PercentileWriter writer(context, values, along, options.percentiles, options.min_count, sink);
  const Device::Unplanned unplanned(context.device, "a group's values");
  DeviceStager stager(context);
  Progress progress(context.logger, "percentiles");
  for (const Tile& tile : tiles) {
    progress.update(&tile - tiles.data(), std::ssize(tiles));
    const TileMembers members(context, key_counts, tile, values.description().key_format(packing.scale < 0));
    members.collect(stager, values, along, tile.slab, key_columns.array());
    if (options.counts_distinct) members.write_distinct(stager, tile, sink);
    if (options.percentiles.percents.empty()) continue;
    const percentile::Percentiles percentiles(context, options.percentiles, packing,
                                              tile.groups.size() * volume(tile.slab));

    // A long group is searched alone, since that takes memory for every column that goes with it.
    for (Range run{tile.groups.begin, tile.groups.begin}; run.end < tile.groups.end;) {
      run = {run.end, run.end + 1};
      int64_t longest = key_counts.rows[run.begin];
      for (; run.end < tile.groups.end && std::max(longest, key_counts.rows[run.end]) <= longest_column;
           ++run.end)
        longest = std::max(longest, key_counts.rows[run.end]);
      writer.write(tile.slab, run, {key_counts.rows.begin() + run.begin, key_counts.rows.begin() + run.end},
                   percentiles.of(members.share(run.shifted(-tile.groups.begin), longest)));
    }
  }
}

}  // namespace rankwise::group
