// What the two ways to partition the lists have in common.
#pragma once

#include "kernels/tree/chunks.hpp"

namespace rankwise::tree {

struct Move {
  Level level;
  Lists from;
  Lists to;
  Branches branches;
  const uint32_t* first_children;
  const uint32_t* child_begins;
};

namespace gpu {

/// A lane counts each branch.
inline constexpr int64_t widest_fork_for_warps = 32;

void partition_by_warps(Device& device, const Rules& rules, const Move& move, int64_t widest);

}  // namespace gpu
}  // namespace rankwise::tree
