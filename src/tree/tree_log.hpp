// The trees of a run in a checkpoint, in the order in which they are grown.
#pragma once

#include "rankwise/tree.hpp"
#include "src/core/checkpointer.hpp"

namespace rankwise::tree {

class TreeLog {
 public:
  /// The run grows so many `trees` in all.
  TreeLog(Checkpointer& checkpoint, const JobContext& context, TreeKind kind, int64_t trees);

  /// Adds those that an earlier run has saved next, until there are `most`.
  void resume(std::vector<Tree>& trees, int64_t most);
  /// Collective. Ends a step, and so may stop the run.
  void add(std::span<const Tree> trees);

 private:
  std::string progress() const { return fmt::format("{} of {}", done_, counted(all_, "tree")); }

  Checkpointer& checkpoint_;
  JobContext context_;
  TreeKind kind_;
  int64_t all_;
  int64_t saved_rows_;  ///< By earlier runs.
  int64_t next_row_ = 0;
  int64_t done_ = 0;
};

}  // namespace rankwise::tree
