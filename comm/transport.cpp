#include "comm/transport.hpp"

namespace rankwise {

void Transport::start_broadcast(Stream& stream, Bytes data, int root) {
  if (world_.size() == 1) return;
  world_.count_collective(world_.rank() == root ? data.size() : 0, world_.rank() == root ? 0 : data.size());
  const auto start = [this, &stream, data, root] { under_way_ = broadcast(stream, data, root); };
  if (!world_.takes_turns()) return start();
  postponed_ = start;
}

void Transport::await() {
  if (!under_way_ && !postponed_) return;
  world_.wait("a broadcast", [&] {
    if (postponed_) std::exchange(postponed_, {})();
    if (under_way_) poll_until(std::exchange(under_way_, {}));
  });
}

void Transport::advance_beside(Stream& busy) {
  poll_until([&] {
    if (under_way_ && under_way_()) under_way_ = {};
    return !under_way_ || busy.idle();
  });
}

void Transport::all_reduce(Stream& stream, Span<int64_t> values, Reduction reduction) {
  if (world_.size() == 1) return;
  world_.count_collective(values.size_bytes(), values.size_bytes());
  world_.wait("a reduction", [&] { reduce(stream, values, reduction); });
}

void Transport::all_to_all(Stream& stream, std::vector<Bytes> sends, std::vector<Bytes> receives) {
  const Bytes kept = std::exchange(sends[world_.rank()], {});
  const Bytes place = std::exchange(receives[world_.rank()], {});
  if (place.address() != kept.address()) stream.copy(place.address(), kept.address(), kept.size());
  if (world_.size() == 1) return;
  world_.count_collective(total_size(sends), total_size(receives));
  world_.wait("an exchange", [&] { exchange(stream, sends, receives); });
}

void Transport::all_gather(Stream& stream, Bytes data, const std::vector<Range>& shares) {
  std::vector<Bytes> places;
  places.reserve(shares.size());
  for (const Range share : shares) places.push_back(data.slice(share));
  all_to_all(stream, std::vector(shares.size(), places[world_.rank()]), places);
}

}  // namespace rankwise
