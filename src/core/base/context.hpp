// What a distributed algorithm runs on.
#pragma once

#include "comm/transport.hpp"
#include "comm/world.hpp"
#include "kernels/runtime/device.hpp"
#include "src/core/base/logger.hpp"

namespace rankwise {

/// All ranks have the same kind of device and transport, and the same memory limit.
struct JobContext {
  World& world;
  Device& device;
  Transport& transport;
  const Logger& logger;
  /// The most that one buffer in host memory takes, on the way between a file and the device.
  int64_t host_buffer_bytes = int64_t{1} << 30;
  /// Beside a GPU, the host memory in which input may wait for it. What passes that goes to a scratch file.
  int64_t host_room_bytes = 0;
  std::string_view scratch_folder = {};

  Stream& stream() const { return device.stream(); }
  Timings::Scope during(Phase phase) const { return world.timings().during(phase); }
};

}  // namespace rankwise
