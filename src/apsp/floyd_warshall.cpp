#include "src/apsp/floyd_warshall.hpp"

#include "kernels/apsp/closure.hpp"
#include "kernels/runtime/buffer.hpp"

namespace rankwise::apsp {
namespace {

struct Round {
  Panel panel;
  int owner = 0;
  Range own_rows;  ///< The panel within this rank's block. Empty if it is another rank's.
};

/// A panel is read where it lies by its owner, and elsewhere from alternating halves of `received`.
std::vector<Round> list_rounds(const DensePlan& plan, int rank, const Block& rows, Bytes received,
                               Range to_do) {
  std::vector<Round> rounds;
  for (int owner = 0; owner < plan.ranks; ++owner) {
    const Range block = plan.padded_rows_of(owner);
    for (const Range pivots : block.within(to_do).pieces(plan.panel_rows)) {
      const Range own_rows = owner == rank ? pivots.shifted(-block.begin) : Range{};
      const Bytes half = received.slice({std::ssize(rounds) % 2 * received.size() / 2, received.size()});
      const Block panel =
          owner == rank ? rows.slice(own_rows) : Block(half, plan.type, pivots.size(), plan.columns());
      rounds.push_back({{panel, pivots.begin}, owner, own_rows});
    }
  }
  return rounds;
}

/// Two ranges that touch, either of which may be empty.
Range joined(Range first, Range second) {
  return first.empty() ? second : second.empty() ? first : Range{first.begin, second.end};
}

}  // namespace

bool has_long_rounds(const JobContext& context, const DensePlan& plan) {
  return plan.vertices >= (context.device.is_gpu() ? 12'000 : 2048);
}

void floyd_warshall(const JobContext& context, const DensePlan& plan, const Block& rows, int64_t pivots_done,
                    const AfterRound& after_round) {
  const Range to_do{pivots_done, plan.pivots()};
  if (to_do.empty()) return;
  Stream& stream = context.stream();
  Stream& urgent = context.device.urgent_stream();
  const Buffer<std::byte> received(context.device, plan.receive_bytes());
  const Buffer<std::byte> scratch(context.device, plan.scratch_bytes());
  const Buffer<std::byte> urgent_scratch(context.device, plan.urgent_scratch_bytes());
  const std::vector<Round> rounds = list_rounds(plan, context.world.rank(), rows, received.span(), to_do);
  const bool wait_for_rounds = plan.ranks > 1 || !stream.on_gpu() || has_long_rounds(context, plan);
  // MPI moves a panel only while it is called, and CPUs cannot call it while they relax.
  const int64_t rows_between_advances = std::max<int64_t>(
      plan.ranks > 1 && !stream.on_gpu() ? round_up(rows.rows() / 8, tile_size) : rows.rows(),
      int64_t{8} * tile_size);
  Progress progress(context.logger, fmt::format("{}-bit Floyd-Warshall", 8 * plan.type.bytes));

  const auto close_and_send = [&](const Round& round) {
    if (!round.own_rows.empty()) close_panel(urgent, round.panel, urgent_scratch.span());
    context.transport.start_broadcast(urgent, round.panel.rows.bytes(), round.owner);
  };

  const auto pause = [&](int64_t pivots) {
    if (!after_round) return;
    stream.synchronize();
    urgent.synchronize();
    after_round(pivots);
  };

  context.world.agree();
  urgent.wait_for(stream);
  close_and_send(rounds.front());
  for (auto round = rounds.begin(); round != rounds.end(); ++round) {
    context.transport.await();
    if (round != rounds.begin()) pause(round->panel.first_pivot);
    stream.wait_for(urgent);  // this round's panel is there
    urgent.wait_for(stream);  // the last round is over, and its half of `received` is free

    // The next panel is made first, and travels while the other rows relax.
    Range done = round->own_rows;
    if (const auto next = round + 1; next != rounds.end()) {
      relax(urgent, rows.slice(next->own_rows), {}, round->panel, urgent_scratch.span());
      close_and_send(*next);
      done = joined(done, next->own_rows);
    }
    const auto relax_the_rest = [&] {
      for (const Range part : Range{0, rows.rows()}.pieces(rows_between_advances)) {
        const Range skipped = done.within(part);
        if (skipped.size() < part.size())
          relax(stream, rows.slice(part), skipped.empty() ? Range{} : skipped.shifted(-part.begin),
                round->panel, scratch.span());
        context.transport.advance_beside(stream);
      }
      if (wait_for_rounds) stream.synchronize();
    };
    // CUDA loads a kernel on first use, and for that may wait for the broadcast, and so for other ranks.
    if (stream.on_gpu() && plan.ranks > 1) {
      context.world.watchdog().watch("a round beside a broadcast", relax_the_rest);
    } else {
      relax_the_rest();
    }
    progress.update(round + 1 - rounds.begin(), std::ssize(rounds));
  }
  pause(to_do.end);
}

}  // namespace rankwise::apsp
