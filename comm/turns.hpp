// Ranks that share one device take turns on it, which shows how long each would take on a device of its own.
#pragma once

#include "comm/world.hpp"
#include "kernels/runtime/device.hpp"

namespace rankwise {

/// While this lives, one rank runs at a time, from the end of one collective to the start of the next.
class Turns {
 public:
  /// Collective.
  Turns(World& world, Device& device);
  Turns(const Turns&) = delete;
  Turns& operator=(const Turns&) = delete;
  /// Collective.
  ~Turns();

  /// Collective. Ends the turns. The sum over the stretches between collectives of the slowest rank's
  /// seconds.
  double finish();

  /// For `World`. Ends this rank's turn, runs a collective when all have had theirs, and waits for the next.
  void between(const std::function<void()>& collective);

 private:
  void begin_turn();
  void end_turn();
  void let_pass(int turns) const;

  World& world_;
  Device& device_;
  Allocation scratch_;
  Stopwatch turn_;
  std::vector<int64_t> nanoseconds_;
};

}  // namespace rankwise
