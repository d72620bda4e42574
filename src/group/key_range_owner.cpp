#include "src/group/key_range_owner.hpp"

#include <malloc.h>

#include "kernels/percentile/passes.hpp"
#include "src/core/selection/places.hpp"

namespace rankwise::group {
namespace {

Block as_row(const Buffer<uint64_t>& keys) {
  return {keys.span().as<std::byte>(), type_of<uint64_t>, 1, keys.span().size()};
}

Block as_column(const Buffer<uint64_t>& keys) {
  return {keys.span().as<std::byte>(), type_of<uint64_t>, keys.span().size(), 1};
}

}  // namespace

void KeyRangeOwner::receive(std::optional<Accumulator> partial, int64_t bytes_at_once) {
  World& world = context_.world;
  struct Size {
    Digits digits;
    int64_t groups;
  };
  const Listing listing = partial->list();
  Digits digits;
  std::vector<int64_t> counts;
  for (const Size& each : world.all_gather(Size{partial->states().digits, listing.count})) {
    digits = digits.with(each.digits);
    counts.push_back(each.groups);
  }
  if (std::ranges::max(counts) == 0) return;
  const Buffer<uint64_t> keys = partial->keys_of(listing, {0, listing.count});
  if (borders_.empty()) choose_borders(keys, counts);
  const RowExchange parts = RowExchange::planned(world, cut(keys));

  // Large tables go to a few ranks at a time, each rank to those that follow it by the same steps.
  const int64_t rounds =
      ceil_div(std::ranges::max(counts) * kind_.slot_bytes(digits), std::max<int64_t>(bytes_at_once, 1));
  for (const Range steps : Range{0, world.size()}.pieces(ceil_div(world.size(), rounds)))
    trade({partial, listing, keys, digits, parts}, steps);
}

void KeyRangeOwner::choose_borders(const Buffer<uint64_t>& keys, const std::vector<int64_t>& counts) {
  // The ranges of small tables need not be so even.
  const int64_t ranks = std::ssize(counts);
  const int64_t longest = std::ranges::max(counts);
  const int64_t stride =
      ceil_div(longest, std::clamp(longest / 256, 2 * ranks, std::max<int64_t>(2 * ranks, 2048)));
  const Buffer<uint64_t> own(context_.device, keys.span().size() / stride);
  if (own.span().size() > 0) {
    percentile::take_sample(context_.stream(),
                            Columns::along_rows(as_row(keys), KeyFormat::of(type_of<uint64_t>)), stride,
                            as_column(own));
  }
  std::vector<uint64_t> sample = context_.world.all_gather_joined(context_.stream().download(own.span()));
  std::ranges::sort(sample);
  for (int64_t rank = 1; rank < ranks; ++rank) borders_.push_back(sample[std::ssize(sample) * rank / ranks]);
}

std::vector<Range> KeyRangeOwner::cut(const Buffer<uint64_t>& keys) const {
  std::vector<Range> parts{{}};
  for (const Range equals : percentile::equals_in(context_, as_row(keys), borders_)) {
    parts.back().end = equals.begin;
    parts.push_back({equals.begin, keys.span().size()});
  }
  return parts;
}

void KeyRangeOwner::trade(const Offer& offer, Range steps) {
  const int own = context_.world.rank();
  const int ranks = context_.world.size();
  std::vector<Range> listed(ranks);
  std::vector<Range> sent(ranks);
  std::vector<Range> received(ranks);
  Range sending;
  Range receiving;
  for (int64_t step = steps.begin; step < steps.end; ++step) {
    const int64_t to = (own + step) % ranks;
    const int64_t from = (own + ranks - step) % ranks;
    listed[to] = offer.parts.sent[to];
    sent[to] = sending = {sending.end, sending.end + listed[to].size()};
    received[from] = receiving = {receiving.end, receiving.end + offer.parts.received[from].size()};
  }
  const Buffer<uint64_t> keys(context_.device, receiving.end);
  std::optional<StateTable> incoming;
  {
    const StateTable packed(context_.device, kind_, sending.end, offer.digits);
    for (int rank = 0; rank < ranks; ++rank) {
      combine(context_.stream(), packed.states(), {sent[rank].begin}, offer.partial->states(),
              offer.listing.from(listed[rank].begin), sent[rank].size());
    }
    if (steps.end == ranks) offer.partial.reset();
    incoming.emplace(context_.device, kind_, receiving.end, offer.digits);
    context_.world.agree();
    RowExchange{listed, received}.run(context_, as_column(offer.keys), as_column(keys));
    for (size_t field = 0; field < packed.fields().size(); ++field) {
      if (packed.fields()[field].columns() > 0)
        RowExchange{sent, received}.run(context_, packed.fields()[field], incoming->fields()[field]);
    }
  }
  // The heap would keep the pages of the tables that are gone, beside those that this one grows into.
  if (!context_.device.is_gpu() && keys.span().size_bytes() > 1 << 20) malloc_trim(0);
  table.merge(keys.span(), incoming->states(), received);
}

}  // namespace rankwise::group
