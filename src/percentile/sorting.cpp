// A column that is spread over ranks is sorted on each, cut at the exact places where their rows end,
// exchanged, and sorted again. Ties go to the ranks in the order of their rows, so the whole is stable.
#include "src/percentile/sorting.hpp"

#include "comm/partition.hpp"
#include "kernels/percentile/passes.hpp"
#include "kernels/primitives/transpose.hpp"
#include "src/core/selection/places.hpp"

namespace rankwise::percentile {
namespace {

// For finding the cuts.
constexpr int64_t exchange_bytes = 4 * search_bytes_per_column;
// Each spread column costs some collectives, which must be less than writing its share of the slivers.
constexpr int64_t fewest_spread_rows = 1 << 16;
constexpr int64_t spread_rows_per_column = 256;

/// Collective. For each of `places` in the order of all ranks' keys, how many of this rank's come before it.
std::vector<int64_t> find_cuts(const JobContext& context, const Block& sorted,
                               const std::vector<int64_t>& places) {
  const auto of_rank =
      context.world.all_gather_lists(equals_in(context, sorted, keys_at_places(context, sorted, places)));
  std::vector<int64_t> cuts;
  for (size_t index = 0; index < places.size(); ++index) {
    int64_t ties_before = places[index];
    for (int rank = 0; rank < context.world.size(); ++rank) {
      const Range ties = of_rank[rank][index];
      ties_before -= rank < context.world.rank() ? ties.end : ties.begin;
    }
    const Range own = of_rank[context.world.rank()][index];
    cuts.push_back(std::clamp(own.begin + ties_before, own.begin, own.end));
  }
  return cuts;
}

/// Consecutive parts of the only row of `block`.
std::vector<Bytes> parts_of(const Block& block, const std::vector<int64_t>& sizes) {
  std::vector<Bytes> parts;
  Range bytes;
  for (const int64_t size : sizes) {
    bytes = {bytes.end, bytes.end + size * block.type().bytes};
    parts.push_back(block.bytes().slice(bytes));
  }
  return parts;
}

BlockPair first_rows(const std::array<BlockBuffer, 2>& buffers, int64_t rows) {
  return {buffers[0].block().slice({0, rows}), buffers[1].block().slice({0, rows})};
}

}  // namespace

Sorter::Sorter(const JobContext& context, const SlabPlan& plan, int64_t all_rows, ElementType key,
               std::optional<int64_t> first_index)
    : context_(context),
      is_spread_(plan.is_spread),
      rows_(plan.rows),
      all_rows_(all_rows),
      first_index_(first_index),
      scratch_(context.device, plan.slabs.empty() ? 0 : sort_scratch_bytes(rows_.size())) {
  const int64_t at_once = is_spread_ ? 1 : plan.widest;
  for (BlockBuffer& buffer : keys_) buffer = {context.device, key, at_once, rows_.size()};
  for (BlockBuffer& buffer : indices_)
    buffer = {context.device, type_of<int64_t>, first_index ? at_once : 0, rows_.size()};
}

void Sorter::sort(const Columns& from, std::byte* to, std::byte* indices) const {
  Stream& stream = context_.stream();
  const auto bits = static_cast<int>(8 * from.format.type.bytes);
  Columns sorted = from;
  sorted.address = to;
  Columns origins = from;
  origins.address = indices;
  origins.format = KeyFormat::of(type_of<uint64_t>);

  for (const Range piece : Range{0, from.count()}.pieces(keys_[0].block().rows())) {
    BlockPair keys = first_rows(keys_, piece.size());
    BlockPair numbers = first_rows(indices_, first_index_ ? piece.size() : 0);
    gather_keys(stream, from, piece.begin, keys[0]);
    if (first_index_) number_rows(stream, numbers[0].as<int64_t>(), *first_index_ + rows_.begin);
    sort_rows(stream, keys, numbers, bits, scratch_.span());
    if (is_spread_) {
      exchange(keys, numbers);
      sort_rows(stream, keys, numbers, bits, scratch_.span());
    }
    scatter_keys(stream, keys[0], sorted, piece.begin);
    if (first_index_) scatter_keys(stream, numbers[0], origins, piece.begin);
  }
}

void Sorter::exchange(BlockPair& keys, BlockPair& indices) const {
  World& world = context_.world;
  const Partition rows(all_rows_, world.size());
  std::vector<int64_t> places;
  for (int rank = 1; rank < world.size(); ++rank) places.push_back(rows.share(rank).begin);
  std::vector<int64_t> cuts = find_cuts(context_, keys[0], places);
  cuts.insert(cuts.begin(), 0);
  cuts.push_back(rows_.size());

  std::vector<int64_t> sent(world.size());
  for (int rank = 0; rank < world.size(); ++rank) sent[rank] = cuts[rank + 1] - cuts[rank];
  std::vector<int64_t> received;
  for (const std::vector<int64_t>& by_rank : world.all_gather_lists(sent))
    received.push_back(by_rank[world.rank()]);
  for (BlockPair* const pair : {&keys, &indices}) {
    auto& [from, to] = *pair;
    if (from.rows() == 0) continue;
    context_.transport.all_to_all(context_.stream(), parts_of(from, sent), parts_of(to, received));
    std::swap(from, to);
  }
}

SlabPlan plan_sort(const JobContext& context, const AxisLayout& array, ElementType type, bool with_indices) {
  const int64_t index_bytes = with_indices ? sizeof(int64_t) : 0;
  const int64_t held = type.bytes + index_bytes;
  const int64_t working = 2 * (KeyFormat::of(type).key_type().bytes + index_bytes);
  const int64_t memory = context.device.memory_limit();
  const int64_t ranks = context.world.size();
  const int64_t own_rows = ceil_div(array.rows(), ranks);
  const Needs whole{sort_scratch_bytes(array.rows()), array.rows() * (held + working)};
  const Needs spread{sort_scratch_bytes(own_rows) + own_rows * working + exchange_bytes, own_rows * held};

  const bool can_spread = ranks > 1 && array.rows() >= ranks && spread.columns_within(memory) >= 1;
  const int64_t long_rows = std::max(fewest_spread_rows, spread_rows_per_column * array.columns());
  if (can_spread && is_better_spread(context, array, type.bytes, whole, long_rows))
    return plan_by_rows(context, array, spread.columns_within(memory), own_rows);
  if (const auto plan = plan_by_columns(context, array, type.bytes, whole)) return *plan;
  throw out_of_resources(
      "sorting a column of {} needs {} on each of {}, and a rank has {}", counted(array.rows(), "row"),
      readable_bytes(std::min(whole.fixed + whole.per_column, spread.fixed + spread.per_column)),
      counted(ranks, "rank"), readable_bytes(memory)) |
      more_memory(true);
}

void sort_array(const JobContext& context, Array& array, const AxisLayout& along, const SlabPlan& plan,
                const SortOptions& options, const BoxSink& sink) {
  const KeyFormat format = array.description().key_format(options.descending);
  const int64_t first_index = array.description().axes[along.axis].first;
  const Sorter sorter(context, plan, along.rows(), format.key_type(),
                      options.indices ? std::optional(first_index) : std::nullopt);
  const BlockBuffer values(context.device, format.type, plan.widest, plan.rows.size());
  const BlockBuffer indices(context.device, type_of<int64_t>, options.indices ? plan.widest : 0,
                            plan.rows.size());
  const std::array results{values.block(), indices.block()};
  DeviceStager stager(context);
  Progress progress(context.logger, "sorting");
  for (int64_t index = 0; index < std::ssize(plan.slabs); ++index) {
    progress.update(index, std::ssize(plan.slabs));
    const Box box = along.box(plan.slabs[index], plan.rows);
    std::byte* const address = values.block().bytes().address();
    std::byte* const in_place = array.find_on_device(box);
    context.world.refuse_if_cancelled();
    if (in_place == nullptr) stager.load(array, box, address);
    sorter.sort(along.in_memory(in_place != nullptr ? in_place : address, format, plan.slabs[index],
                                plan.rows.size()),
                address, indices.block().bytes().address());
    for (size_t dataset = 0; dataset < (options.indices ? 2 : 1); ++dataset) {
      stager.store(results[dataset].bytes().address(), box, results[dataset].type().bytes, sink, dataset);
    }
  }
}

}  // namespace rankwise::percentile
