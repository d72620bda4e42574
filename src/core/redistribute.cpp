#include "src/core/redistribute.hpp"

#include "kernels/runtime/buffer.hpp"

namespace rankwise {
namespace {

// For sending, and as much for receiving. Larger rounds are no faster.
constexpr int64_t ample_round_bytes = 64 << 20;

std::vector<std::vector<Box>> boxes_of_ranks(World& world, const std::vector<Patch>& patches, int64_t axes) {
  std::vector<Range> own;
  for (const Patch& patch : patches) own.insert(own.end(), patch.box.begin(), patch.box.end());
  std::vector<std::vector<Box>> all;
  for (const std::vector<Range>& ranges : world.all_gather_lists(own)) {
    std::vector<Box>& boxes = all.emplace_back();
    for (auto first = ranges.begin(); first != ranges.end(); first += axes)
      boxes.emplace_back(first, first + axes);
  }
  return all;
}

struct Transfer {
  Box box;
  size_t from;  ///< Among the sender's patches.
  size_t to;    ///< Among the receiver's.
};

/// What one rank sends another in each round. Both work it out alike.
using Messages = std::vector<std::vector<Transfer>>;

Messages plan_messages(const std::vector<Box>& from, const std::vector<Box>& to, int64_t most_cells) {
  Messages messages;
  int64_t room = 0;
  for (size_t origin = 0; origin < from.size(); ++origin) {
    for (size_t target = 0; target < to.size(); ++target) {
      for (const Box& part : split(overlap(from[origin], to[target]), most_cells)) {
        if (volume(part) > room) {
          messages.emplace_back();
          room = most_cells;
        }
        messages.back().push_back({part, origin, target});
        room -= volume(part);
      }
    }
  }
  return messages;
}

/// A round's messages to or from all ranks, one after another in device memory.
class RoundBuffer {
 public:
  RoundBuffer(Device& device, const std::vector<Messages>& by_peer, size_t round, int64_t element_bytes) {
    std::vector<Range> places;
    int64_t bytes = 0;
    for (const Messages& messages : by_peer) {
      places.push_back({bytes, bytes});
      if (round >= messages.size()) continue;
      for (const Transfer& transfer : messages[round]) {
        transfers_.emplace_back(&transfer, bytes);
        places.back().end = bytes += volume(transfer.box) * element_bytes;
      }
    }
    memory_ = {device, bytes};
    for (const Range place : places) messages_.push_back(memory_.slice(place));
  }

  const std::vector<Bytes>& messages() const { return messages_; }

  /// Calls `visit(transfer, address)`.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [transfer, offset] : transfers_) visit(*transfer, memory_.span().address() + offset);
  }

 private:
  std::vector<std::pair<const Transfer*, int64_t>> transfers_;
  Buffer<std::byte> memory_;
  std::vector<Bytes> messages_;
};

}  // namespace

void redistribute(const JobContext& context, const std::vector<Patch>& to, const std::vector<Patch>& from,
                  int64_t axes, int64_t element_bytes) {
  World& world = context.world;
  Stream& stream = context.stream();
  for (const Patch& target : to) {
    for (const Patch& origin : from) copy_overlap(stream, target, origin);
  }
  if (world.size() == 1) return;

  const auto held = boxes_of_ranks(world, from, axes);
  const auto wanted = boxes_of_ranks(world, to, axes);
  const int64_t room = std::ranges::min(world.all_gather(context.device.memory_left() / 2));
  const int64_t most_cells =
      std::max<int64_t>(1, std::min(room, ample_round_bytes) / (world.size() * element_bytes));
  std::vector<Messages> sends(world.size());
  std::vector<Messages> receives(world.size());
  size_t rounds = 0;
  for (int peer = 0; peer < world.size(); ++peer) {
    if (peer == world.rank()) continue;
    sends[peer] = plan_messages(held[world.rank()], wanted[peer], most_cells);
    receives[peer] = plan_messages(held[peer], wanted[world.rank()], most_cells);
    rounds = std::max(rounds, sends[peer].size());
  }
  rounds = std::ranges::max(world.all_gather(rounds));

  const Device::Unplanned unplanned(context.device, "moving rows between ranks");
  const Location location = location_of(stream);
  for (size_t round = 0; round < rounds; ++round) {
    const RoundBuffer outgoing(context.device, sends, round, element_bytes);
    const RoundBuffer incoming(context.device, receives, round, element_bytes);
    outgoing.for_each([&](const Transfer& transfer, std::byte* address) {
      copy_overlap(stream, {address, transfer.box, element_bytes, location}, from[transfer.from]);
    });
    world.agree();
    context.transport.all_to_all(stream, outgoing.messages(), incoming.messages());
    incoming.for_each([&](const Transfer& transfer, std::byte* address) {
      copy_overlap(stream, to[transfer.to], {address, transfer.box, element_bytes, location});
    });
  }
}

}  // namespace rankwise
