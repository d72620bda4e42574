#include "src/group/key_range_owner.hpp"

#include <numeric>

#include "src/core/row_exchange.hpp"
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
  Digits digits;
  for (const Digits each : world.all_gather(partial->states().digits)) digits = digits.with(each);
  const Listing listing = partial->list();
  const std::vector<int64_t> counts = world.all_gather(listing.count);
  const int64_t total = std::accumulate(counts.begin(), counts.end(), int64_t{0});
  if (total == 0) return;
  const Buffer<uint64_t> keys = partial->keys_of(listing, {0, listing.count});
  const auto parts = world.all_gather_lists(cut(keys, total));

  // Large tables go to a few ranks at a time, each rank to those that follow it by the same steps.
  const int64_t rounds =
      ceil_div(std::ranges::max(counts) * kind_.slot_bytes(digits), std::max<int64_t>(bytes_at_once, 1));
  for (const Range steps : Range{0, world.size()}.pieces(ceil_div(world.size(), rounds)))
    trade({partial, listing, keys, digits, parts}, steps);
}

std::vector<Range> KeyRangeOwner::cut(const Buffer<uint64_t>& keys, int64_t total) {
  const int ranks = context_.world.size();
  if (borders_.empty()) {
    std::vector<int64_t> places;
    for (int rank = 1; rank < ranks; ++rank) places.push_back(total * rank / ranks);
    borders_ = percentile::keys_at_places(context_, as_row(keys), places);
  }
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
    listed[to] = offer.parts[own][to];
    sent[to] = sending = {sending.end, sending.end + listed[to].size()};
    received[from] = receiving = {receiving.end, receiving.end + offer.parts[from][own].size()};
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
  for (const Range part : received) table.merge(keys.slice(part), incoming->states(part));
}

}  // namespace rankwise::group
