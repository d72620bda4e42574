#include "src/core/redistribute.hpp"

#include "kernels/runtime/buffer.hpp"

namespace rankwise {
namespace {

// For sending, and as much for receiving. Larger rounds are no faster.
constexpr int64_t ample_round_bytes = 64 << 20;
constexpr int64_t ample_round_bytes_on_a_gpu = 512 << 20;

/// What each rank has and wants.
struct Holdings {
  std::vector<std::vector<Box>> held;
  std::vector<std::vector<Box>> wanted;
  int64_t least_room = std::numeric_limits<int64_t>::max();

  /// Collective.
  Holdings(const JobContext& context, const std::vector<Patch>& to, const std::vector<Patch>& from,
           int64_t axes) {
    std::vector<int64_t> own{context.device.memory_left(), std::ssize(from)};
    for (const std::vector<Patch>* const patches : {&from, &to}) {
      for (const Patch& patch : *patches) {
        for (const Range range : patch.box) own.insert(own.end(), {range.begin, range.end});
      }
    }
    for (const std::vector<int64_t>& words : context.world.all_gather_lists(own)) {
      least_room = std::min(least_room, words[0]);
      std::vector<Box> boxes((words.size() - 2) / (2 * axes), Box(axes));
      for (auto next = words.begin() + 2; Box & box : boxes) {
        for (Range& range : box) range = {*next++, *next++};
      }
      held.emplace_back(boxes.begin(), boxes.begin() + words[1]);
      wanted.emplace_back(boxes.begin() + words[1], boxes.end());
    }
  }
};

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

  const auto [held, wanted, room] = Holdings(context, to, from, axes);
  const int64_t ample = context.device.is_gpu() ? ample_round_bytes_on_a_gpu : ample_round_bytes;
  const int64_t most_cells = std::max<int64_t>(1, std::min(room / 2, ample) / (world.size() * element_bytes));
  std::vector<Messages> sends(world.size());
  std::vector<Messages> receives(world.size());
  size_t rounds = 0;
  for (int peer = 0; peer < world.size(); ++peer) {
    if (peer == world.rank()) continue;
    sends[peer] = plan_messages(held[world.rank()], wanted[peer], most_cells);
    receives[peer] = plan_messages(held[peer], wanted[world.rank()], most_cells);
    rounds = std::max(rounds, sends[peer].size());
  }

  const Device::Unplanned unplanned(context.device, "moving rows between ranks");
  const Location location = location_of(stream);
  for (size_t round = 0; round < std::max<size_t>(rounds, 1); ++round) {
    const RoundBuffer outgoing(context.device, sends, round, element_bytes);
    const RoundBuffer incoming(context.device, receives, round, element_bytes);
    outgoing.for_each([&](const Transfer& transfer, std::byte* address) {
      copy_overlap(stream, {address, transfer.box, element_bytes, location}, from[transfer.from]);
    });
    rounds = std::ranges::max(world.all_gather(rounds));  // which is also the vote
    if (rounds == 0) return;
    context.transport.all_to_all(stream, outgoing.messages(), incoming.messages());
    incoming.for_each([&](const Transfer& transfer, std::byte* address) {
      copy_overlap(stream, to[transfer.to], {address, transfer.box, element_bytes, location});
    });
  }
}

}  // namespace rankwise
