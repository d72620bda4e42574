// Shares out GPUs and cores among ranks, from what each rank says that it can see.
#pragma once

#include <vector>

#include "kernels/runtime/gpu.hpp"

namespace rankwise {

struct GpuBinding {
  int ordinal = -1;  ///< Among the rank's visible GPUs; -1 if it sees none.
  int sharers = 0;   ///< The ranks bound to that GPU, this one included.

  bool operator==(const GpuBinding&) const = default;
};

/// Gives each rank the least used GPU that it sees. Ranks with the fewest choices go first.
std::vector<GpuBinding> bind_gpus(const std::vector<std::vector<GpuUuid>>& visible_by_rank);

/// A core that several ranks of a host may use counts for each in equal part. Every rank gets at least one.
int share_of_cores(const std::vector<int>& own_cores, const std::vector<std::vector<int>>& cores_on_host);

}  // namespace rankwise
