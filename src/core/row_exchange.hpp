// An all-to-all of the rows of blocks in device memory.
#pragma once

#include "src/core/base/context.hpp"

namespace rankwise {

/// Ranges of these sizes, one after another from 0.
std::vector<Range> ranges_of_sizes(const std::vector<int64_t>& sizes);

/// Which rows go to each rank, and where those of each rank arrive.
struct RowExchange {
  std::vector<Range> sent;
  std::vector<Range> received;
  int64_t most_rows = 0;  ///< That any rank sends or receives, if it is `planned`.

  /// Collective. Rows arrive in the order of the ranks.
  static RowExchange planned(World& world, std::vector<Range> sent);

  /// The way of the answers.
  RowExchange reversed() const { return {received, sent, most_rows}; }

  /// Collective, without a vote.
  void run(const JobContext& context, const Block& from, const Block& to) const;
  /// The same, beside the kernels that `work` leaves queued, which use neither block. It starts with a vote.
  void run_beside(const JobContext& context, const Block& from, const Block& to,
                  const std::function<void()>& work) const;
};

}  // namespace rankwise
