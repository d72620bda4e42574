// What falls to a rank of a host that it shares with other ranks.
#pragma once

#include "comm/world.hpp"

namespace rankwise {

struct HostShare {
  int hosts = 1;
  int threads = 1;
  int64_t memory = 0;
  bool pinned_to_one_core = false;  ///< While the host has cores that no rank uses.
};

/// Collective.
HostShare share_host(World& world);

}  // namespace rankwise
