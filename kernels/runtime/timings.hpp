// Where a rank's time goes. Every moment belongs to one phase, so the phases add up to the total.
#pragma once

#include <array>
#include <chrono>
#include <utility>

namespace rankwise {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

enum class Phase { startup, read, transfer, compute, communicate, write };

inline constexpr std::array phase_names{"startup", "read", "transfer", "compute", "communicate", "write"};

/// For the main thread only.
class Timings {
 public:
  using Seconds = std::array<double, phase_names.size()>;

  /// While it lives, time counts toward its phase instead of the enclosing one.
  class [[nodiscard]] Scope {
   public:
    Scope(Timings& timings, Phase phase) : timings_(timings), enclosing_(timings.enter(phase)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { timings_.enter(enclosing_); }

   private:
    Timings& timings_;
    Phase enclosing_;
  };

  Scope during(Phase phase) { return {*this, phase}; }

  Seconds seconds() {
    enter(current_);
    return seconds_;
  }

 private:
  Phase enter(Phase next) {
    const double now = watch_.seconds();
    seconds_[static_cast<size_t>(current_)] += now - std::exchange(counted_until_, now);
    return std::exchange(current_, next);
  }

  Stopwatch watch_;
  double counted_until_ = 0;
  Phase current_ = Phase::startup;
  Seconds seconds_{};
};

}  // namespace rankwise
