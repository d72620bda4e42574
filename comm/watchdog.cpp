#include "comm/watchdog.hpp"

#include <fmt/format.h>

namespace rankwise {

void Watchdog::set_timeout(double seconds) {
  const std::lock_guard lock(mutex_);
  timeout_ = seconds;
}

void Watchdog::watch(const char* waiting_for, const std::function<void()>& wait) {
  if (!alarm_) return wait();
  const auto note = [this](const char* what) {
    const std::lock_guard lock(mutex_);
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { patrol(stop); });
    waited_ = {};
    return std::exchange(waiting_for_, what);
  };
  const char* enclosing = note(waiting_for);
  try {
    wait();
  } catch (...) {
    note(enclosing);
    throw;
  }
  note(enclosing);
}

void Watchdog::patrol(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (!sleep_.wait_for(lock, stop, std::chrono::milliseconds(50), [&] { return stop.stop_requested(); })) {
    if (waiting_for_ == nullptr || waited_.seconds() < timeout_) continue;
    alarm_(fmt::format("waited {} s for {}; another rank has stalled or died", timeout_, waiting_for_));
    waiting_for_ = nullptr;
  }
}

}  // namespace rankwise
