// The timeout on waiting for other ranks. MPI, NCCL and parallel HDF5 have none of their own.
#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "kernels/runtime/timings.hpp"

namespace rankwise {

class Watchdog {
 public:
  /// Called on the watchdog's own thread with the cause. It should end the process. Without one there is no
  /// timeout, and no thread.
  using Alarm = std::function<void(const std::string&)>;

  explicit Watchdog(Alarm alarm) : alarm_(std::move(alarm)) {}

  void set_timeout(double seconds);

  /// Runs `wait`, and raises the alarm if it has not returned in time. Of nested waits, the innermost counts.
  void watch(const char* waiting_for, const std::function<void()>& wait);

 private:
  void patrol(const std::stop_token& stop);

  Alarm alarm_;
  std::mutex mutex_;
  std::condition_variable_any sleep_;
  double timeout_ = 1800;
  const char* waiting_for_ = nullptr;
  Stopwatch waited_;
  std::jthread thread_;
};

/// Spins at first, and then sleeps between tries, so that a waiting rank leaves its core to working ones.
template <class Done>
void poll_until(Done done) {
  constexpr double spin_seconds = 200e-6;
  for (const Stopwatch waited; !done();) {
    if (waited.seconds() > spin_seconds) std::this_thread::sleep_for(std::chrono::microseconds(20));
  }
}

}  // namespace rankwise
