// The ways in which a run can fail, and the exit status of each.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>

#include "kernels/runtime/fault.hpp"

namespace rankwise {

enum class ExitStatus : int { done = 0, wrong_usage = 2, bad_input = 3, out_of_resources = 4, stopped = 75 };

/// Work that is declined. The ranks agree on one refusal, print it once and leave together, so it may be
/// thrown by some ranks only if the others next call a collective of `World`.
class Refusal : public Failure {
 public:
  Refusal(ExitStatus status, const std::string& message) : Failure(message), status_(status) {}
  ExitStatus status() const { return status_; }

 private:
  ExitStatus status_;
};

template <class... Args>
Fault fault(fmt::format_string<Args...> text, Args&&... args) {
  return Fault(fmt::format(text, std::forward<Args>(args)...));
}

template <class... Args>
Refusal wrong_usage(fmt::format_string<Args...> text, Args&&... args) {
  return {ExitStatus::wrong_usage, fmt::format(text, std::forward<Args>(args)...)};
}

template <class... Args>
Refusal bad_input(fmt::format_string<Args...> text, Args&&... args) {
  return {ExitStatus::bad_input, fmt::format(text, std::forward<Args>(args)...)};
}

template <class... Args>
Refusal out_of_resources(fmt::format_string<Args...> text, Args&&... args) {
  return {ExitStatus::out_of_resources, fmt::format(text, std::forward<Args>(args)...)};
}

inline Remedy more_memory(bool or_more_ranks = false) {
  return {"memory", or_more_ranks ? "raise {} or use more ranks" : "raise {}"};
}

/// A size for messages, such as "1.5 GiB".
inline std::string readable_bytes(double bytes) {
  if (bytes < 1024) return fmt::format("{} bytes", bytes);
  const char* prefix = "KMGTPE";
  for (bytes /= 1024; bytes >= 1024 && prefix[1] != 0; bytes /= 1024) ++prefix;
  return fmt::format("{:.1f} {}iB", bytes, *prefix);
}

inline std::string readable_bytes(int64_t bytes) { return readable_bytes(static_cast<double>(bytes)); }

}  // namespace rankwise
