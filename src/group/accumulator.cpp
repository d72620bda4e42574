#include "src/group/accumulator.hpp"

#include <bit>
#include <cmath>

#include "kernels/group/accumulate.hpp"
#include "kernels/percentile/passes.hpp"
#include "kernels/primitives/sort.hpp"

namespace rankwise::group {
namespace {

// Slots are numbered in 32 bits, and so are the cells of a hash table twice as large.
constexpr int64_t most_slots = int64_t{1} << 30;
// A range up to this size is dense if the rows could fill it. A wider one needs a sample to say so too.
constexpr uint64_t narrow_range = 1 << 22;
constexpr int64_t most_dense_columns = 4;  // On a CPU, where hashing is dearer.
constexpr int64_t sampled_keys = 1 << 14;
// A sample sees few of the rare groups among skewed keys.
constexpr double most_slots_per_estimated_group = 2048;
constexpr int64_t fewest_rows_for_a_guess = 1 << 24;
// A row's id, its place among the newcomers, and up to four cells.
constexpr int64_t hashing_bytes_per_row = 6 * sizeof(uint32_t);

/// Keys of 32 bits serve as the ids of dense slots, unless a marker lies among them.
std::optional<uint32_t> id_offset(const KeyFormat& format, uint64_t lowest, int64_t slots) {
  if (format.type.bytes != sizeof(uint32_t) || lowest + (slots - 1) >= last_key<uint32_t>)
    return std::nullopt;
  const auto first = format.bits<uint32_t>(static_cast<uint32_t>(lowest));
  const bool has_no_gap =
      format.bits<uint32_t>(static_cast<uint32_t>(lowest + slots - 1)) - first == slots - 1;
  return has_no_gap ? std::optional(first) : std::nullopt;
}

/// Chao's estimate, from the keys that a sample holds once and twice.
double estimate_groups(const JobContext& context, const KeyColumn& keys) {
  const int64_t count = std::min(keys.rows, sampled_keys);
  const BlockBuffer sample(context.device, keys.format.key_type(), count, 1);
  percentile::take_sample(context.stream(), {const_cast<std::byte*>(keys.address), keys.format, 1, keys.rows},
                          keys.rows / count, sample.block());
  std::array<double, 4> seen{};  // once, twice, and more often
  KeyTypes::visit(keys.format.key_type(), [&]<class Key>(Key) {
    std::vector<Key> found = context.stream().download(sample.block().bytes().as<Key>());
    std::ranges::sort(found);
    for (size_t first = 0, end = 0; first < found.size(); first = end) {
      while (end < found.size() && found[end] == found[first]) ++end;
      ++seen[std::min<size_t>(end - first, 3)];
    }
  });
  return seen[1] + seen[2] + seen[3] + seen[1] * (seen[1] - 1) / (2 * (seen[2] + 1));
}

}  // namespace

Accumulator::Accumulator(const JobContext& context, const TableKind& kind, ElementType key_type, int64_t rows)
    : context_(context),
      kind_(kind),
      expected_rows_(rows),
      table_(context.device, kind, 0, {}),
      // With many columns an unused slot costs much, and finding a row's slot little.
      is_hashed_(!key_type.is_integer() ||
                 kind.columns > (context.device.is_gpu() ? 1 : most_dense_columns)) {}

int64_t Accumulator::bytes() const {
  return table_.slots() * kind_.slot_bytes(table_.digits()) + keys_.span().size_bytes();
}

int64_t Accumulator::add(const Batch& batch) {
  const ElementType type = kind_.values.type;
  const Columns* const floats = kind_.tracking.sums && !type.is_integer() ? &batch.values : nullptr;
  if (add_on_a_guess(batch, floats)) return 0;
  const Survey found = survey(batch.keys, floats);
  if (found.keys.is_empty()) return found.missing_keys;
  fewest_groups_ = std::max(fewest_groups_, found.fewest_groups());
  make_room(batch.keys, found.keys, kind_.tracking.sums ? found.digits(type) : Digits{});
  for_each_part(batch.keys, [&](Range part, Slots slots) {
    const Batch some = batch.slice(part);
    add_part({some.values, slots, some.first_column, some.first_position});
  });
  return found.missing_keys;
}

/// A survey reads half as much as the work itself. So a large batch with few groups goes into a table of its
/// own, with room for somewhat more than a sample shows, which counts only if no row has strayed from it.
bool Accumulator::add_on_a_guess(const Batch& batch, const Columns* floats) {
  constexpr int spare_low_bits = 24;
  constexpr int spare_high_bits = 8;
  Stream& stream = context_.stream();
  const KeyColumn& keys = batch.keys;
  if (!stream.on_gpu() || is_hashed_ || keys.format.type.bytes != sizeof(uint32_t) || !may_guess_ ||
      kind_.tracking.squares || keys.rows < fewest_rows_for_a_guess || keys.rows > most_additions)
    return false;
  may_guess_ = false;

  Survey guess = survey(keys, floats, Extent::sample);
  if (guess.missing_keys > 0) return false;
  const uint64_t spare = (guess.keys.high - ~guess.keys.low) / 8 + 8;
  guess.keys = {guess.keys.low + std::min(spare, ~guess.keys.low), guess.keys.high + spare};
  if (!guess.exponents.is_empty())
    guess.exponents = {guess.exponents.low + spare_low_bits, guess.exponents.high + spare_high_bits};
  const Digits digits = kind_.tracking.sums ? guess.digits(kind_.values.type) : Digits{};
  const auto slots = static_cast<int64_t>(guess.keys.high - ~guess.keys.low + 1);
  const std::optional<uint32_t> offset = id_offset(keys.format, ~guess.keys.low, slots);
  if (!offset || !is_small_table(stream, {kind_.values.type, kind_.tracking.counts, digits.count, slots}) ||
      slots * kind_.slot_bytes(digits) > context_.device.memory_left() / 8)
    return false;

  const StateTable trial(context_.device, kind_, slots, digits);
  const Buffer<uint32_t> strays(context_.device, 1);
  const Buffer<Ends<uint64_t>> bounds(context_.device, kind_.tracking.positions ? 1 : 0);
  stream.zero(strays.span().as<std::byte>());
  const Slots ids{reinterpret_cast<const uint32_t*>(keys.address), *offset};
  accumulate(stream, {batch.values, ids, 0, batch.first_position, nullptr, strays.span().address()},
             trial.states(), {}, bounds.span());
  make_room(keys, guess.keys, digits);
  if (stream.download(strays.span()).front() != 0 || is_hashed_) return false;
  combine(stream, states(), {static_cast<int64_t>(~guess.keys.low - lowest_)}, trial.states(), {}, slots);
  may_guess_ = true;
  return true;
}

void Accumulator::add_part(const Rows& rows) {
  Stream& stream = context_.stream();
  if (additions_ + rows.values.rows > most_additions) {
    carry(stream, states());
    additions_ = 0;
  }
  additions_ += rows.values.rows;
  const Buffer<std::byte> scratch(context_.device, std::min(useful_scratch_bytes(stream, rows, states()),
                                                            context_.device.memory_left() / 2));
  const Buffer<Ends<uint64_t>> bounds(context_.device, kind_.tracking.positions ? 1 : 0);
  accumulate(stream, rows, states(), scratch.span(), bounds.span());
}

void Accumulator::merge(Span<const uint64_t> keys, const States& other, const std::vector<Range>& parts) {
  if (keys.size() == 0) return;
  const KeyColumn column{keys.as<const std::byte>().address(), KeyFormat::of(type_of<uint64_t>), keys.size()};
  make_room(column, survey(column, nullptr).keys, other.digits);
  for (const Range distinct : parts) {
    for_each_part(column.slice(distinct), [&](Range part, Slots slots) {
      combine(context_.stream(), states(), {.ids = slots.ids}, other, {distinct.begin + part.begin},
              part.size());
    });
  }
}

Survey Accumulator::survey(const KeyColumn& keys, const Columns* floats, Extent extent) const {
  const Buffer<Survey> found(context_.device, 1);
  context_.stream().zero(found.span().as<std::byte>());
  survey_keys(context_.stream(), keys, extent, found.span());
  if (floats != nullptr) survey_exponents(context_.stream(), *floats, extent, found.span());
  return context_.stream().download(found.span()).front();
}

void Accumulator::make_room(const KeyColumn& keys, Ends<uint64_t> range, Digits digits) {
  digits = digits.with(table_.digits());
  uint64_t lowest = slots_ > 0 ? std::min(~range.low, lowest_) : ~range.low;
  uint64_t highest = slots_ > 0 ? std::max(range.high, lowest_ + (slots_ - 1)) : range.high;
  if (is_hashed_ || (slots_ > 0 && highest - lowest < static_cast<uint64_t>(slots_))) {
    if (digits != table_.digits()) move_to(std::min(table_.slots(), slots_ + slots_ / 4), digits, 0);
    return;
  }
  if (!suits_dense(keys, highest - lowest, digits)) return start_hashing(digits);

  // Keys that have moved on once will go on moving, as sorted ones do. A first batch misses the ends of a
  // wide range.
  const uint64_t slack = slots_ > 0 ? slots_ / 4 : (highest - lowest) >> 18 << 8;
  if (slots_ == 0 || lowest < lowest_) lowest -= std::min(slack, lowest);
  if (slots_ == 0 || highest > lowest_ + (slots_ - 1)) highest += std::min(slack, ~highest);
  const auto slots = static_cast<int64_t>(highest - lowest + 1);
  move_to(slots, digits, static_cast<int64_t>(lowest_ - lowest));
  slots_ = slots;
  lowest_ = lowest;
}

bool Accumulator::suits_dense(const KeyColumn& keys, uint64_t distance, Digits digits) const {
  const int64_t most = std::min(
      {2 * expected_rows_, most_slots, context_.device.memory_left() / 2 / kind_.slot_bytes(digits)});
  if (distance >= static_cast<uint64_t>(most)) return false;
  return distance < std::max<uint64_t>(narrow_range, 2 * slots_) ||
         static_cast<double>(distance) < most_slots_per_estimated_group * estimate_groups(context_, keys);
}

void Accumulator::move_to(int64_t capacity, Digits digits, int64_t shift) {
  StateTable next(context_.device, kind_, capacity, digits);
  combine(context_.stream(), next.states(), {shift}, states(), {}, slots_);
  table_ = std::move(next);
}

void Accumulator::start_hashing(Digits digits) {
  const Listing listing = list();
  keys_ = keys_of(listing, {0, listing.count});
  StateTable next(context_.device, kind_, listing.count, digits);
  combine(context_.stream(), next.states(), {}, states(), listing.from(0), listing.count);
  table_ = std::move(next);
  slots_ = listing.count;
  is_hashed_ = true;
}

void Accumulator::hash(const KeyColumn& keys, Span<uint32_t> ids) {
  Stream& stream = context_.stream();
  if (slots_ + keys.rows > most_slots)
    throw out_of_resources("a rank would hold about {} groups, which is its limit; use more ranks",
                           most_slots);
  const auto table = [&] { return KeyHash{cells_.span(), keys_.slice({0, slots_})}; };
  if (const int64_t needed = 2 * (slots_ + keys.rows); cells_.span().size() < needed) {
    cells_ = {};
    cells_ = {context_.device, static_cast<int64_t>(std::bit_ceil<uint64_t>(needed))};
    stream.zero(cells_.span().as<std::byte>());
    rehash(stream, table());
  }

  const Buffer<uint32_t> newcomers(context_.device, keys.rows);
  const Buffer<int64_t> counter(context_.device, 1);
  stream.zero(counter.span().as<std::byte>());
  claim_cells(stream, table(), keys, ids, {newcomers.span(), counter.span()});
  const int64_t count = stream.download(counter.span()).front();
  if (slots_ + count > table_.slots()) {
    const int64_t capacity = std::max(slots_ + std::max(count, slots_ / 4), foresee_slots(keys.rows, count));
    move_to(capacity, table_.digits(), 0);
    Buffer<uint64_t> longer(context_.device, capacity);
    stream.copy(longer.span().address(), keys_.span().address(), keys_.slice({0, slots_}).size_bytes());
    keys_ = std::move(longer);
  }
  slots_ += count;
  settle_cells(stream, table(), keys, ids, newcomers.slice({0, count}));
}

/// Growing copies the table. So it takes up to twice the room, for the groups that would come if all were
/// equally common and `count` of the last `rows` were new. The first rows tell nothing if keys come in turns.
/// Several ranks keep their tables small, and hand them on.
int64_t Accumulator::foresee_slots(int64_t rows, int64_t count) const {
  if (slots_ == 0 || context_.world.size() > 1) return 0;
  const double known = static_cast<double>(slots_) + static_cast<double>(count) / 2;
  const double all = known * static_cast<double>(rows) / static_cast<double>(rows - count + 1);
  const double coming = -all * std::expm1(-static_cast<double>(expected_rows_) / all);
  return std::min({static_cast<int64_t>(1.02 * coming), expected_rows_, 2 * (slots_ + count),
                   context_.device.memory_left() / 8 / kind_.slot_bytes(table_.digits())});
}

/// The size of a part follows the groups, and not the rows.
void Accumulator::for_each_part(const KeyColumn& keys, const std::function<void(Range, Slots)>& take) {
  if (const auto offset = is_hashed_ ? std::nullopt : id_offset(keys.format, lowest_, slots_)) {
    for (const Range part : Range{0, keys.rows}.pieces(most_additions))
      take(part, {reinterpret_cast<const uint32_t*>(keys.slice(part).address), *offset});
    return;
  }
  for (Range part; part.end < keys.rows;) {
    const int64_t wanted = !context_.device.is_gpu() ? 1 << 20
                           : is_hashed_              ? std::max<int64_t>(1 << 22, slots_)
                                        : std::clamp<int64_t>(64 * slots_, 1 << 24, most_additions);
    const int64_t affordable =
        context_.device.memory_limit() / 8 / (is_hashed_ ? hashing_bytes_per_row : 4) + 1;
    part = {part.end, std::min(part.end + std::min(wanted, affordable), keys.rows)};
    const Buffer<uint32_t> ids(context_.device, part.size());
    if (is_hashed_) {
      hash(keys.slice(part), ids.span());
    } else {
      find_dense_slots(context_.stream(), keys.slice(part), lowest_, ids.span());
    }
    take(part, {ids.span().address()});
  }
}

Listing Accumulator::list() const {
  Device& device = context_.device;
  Stream& stream = context_.stream();
  if (slots_ == 0 || (!is_hashed_ && fewest_groups_ == slots_)) return {{}, slots_};
  Listing listing{{device, slots_ + 1}, slots_};
  const Span<int64_t> slots = listing.memory.slice({0, slots_});
  if (!is_hashed_) {
    const Span<int64_t> count = listing.memory.slice({slots_, slots_ + 1});
    list_slots(stream, states(), slots, count,
               Buffer<std::byte>(device, listing_scratch_bytes(slots_)).span());
    listing.count = stream.download(count).front();
    return listing;
  }

  const BlockBuffer words(device, type_of<uint64_t>, 3, slots_);
  BlockPair keys{words.block().slice({0, 1}), words.block().slice({1, 2})};
  BlockPair order{Block(slots.as<std::byte>(), type_of<int64_t>, 1, slots_), words.block().slice({2, 3})};
  stream.copy(keys[0].bytes().address(), keys_.span().address(), keys[0].bytes().size());
  percentile::number_rows(stream, order[0].as<int64_t>(), 0);
  sort_rows(stream, keys, order, 64, Buffer<std::byte>(device, sort_scratch_bytes(slots_)).span());
  if (order[0].as<int64_t>().address() != slots.address())
    stream.copy(slots.address(), order[0].bytes().address(), slots.size_bytes());
  return listing;
}

Buffer<uint64_t> Accumulator::keys_of(const Listing& listing, Range part) const {
  Buffer<uint64_t> keys(context_.device, part.size());
  gather_slot_keys(context_.stream(), {lowest_, is_hashed_ ? keys_.span().address() : nullptr},
                   listing.from(part.begin), keys.span());
  return keys;
}

}  // namespace rankwise::group
