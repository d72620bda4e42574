// What a distributed algorithm runs on.
#pragma once

#include "comm/transport.hpp"
#include "comm/world.hpp"
#include "kernels/runtime/device.hpp"
#include "src/run/console.hpp"

namespace rankwise {

/// All ranks have the same kind of device and transport, and the same memory limit.
struct Context {
  World& world;
  Device& device;
  Transport& transport;
  const Console& console;

  Stream& stream() const { return device.stream(); }
  Timings::Scope during(Phase phase) const { return world.timings().during(phase); }
};

}  // namespace rankwise
