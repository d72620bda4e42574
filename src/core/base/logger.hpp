// Where notices, warnings and progress go. Nothing below the command prints.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace rankwise {

using ProgressCallback = std::function<void(int64_t done, int64_t total)>;

/// Callbacks run on the calling thread of each rank. One that is empty is passed over.
struct Logger {
  std::function<void(std::string_view)> on_notice = {};
  std::function<void(std::string_view)> on_warning = {};
  /// Called as a task starts. What it returns is destroyed as the task ends, finished or not.
  std::function<ProgressCallback(const std::string& task)> on_task = {};

  /// With warnings only.
  Logger quietly() const { return {.on_warning = on_warning}; }

  void notice(std::string_view text) const {
    if (on_notice) on_notice(text);
  }

  void warning(std::string_view text) const {
    if (on_warning) on_warning(text);
  }
};

/// A task that may be long, for as long as this lives.
class Progress {
 public:
  Progress(const Logger& logger, const std::string& task)
      : callback_(logger.on_task ? logger.on_task(task) : nullptr) {}

  void update(int64_t done, int64_t total) {
    if (callback_) callback_(done, total);
  }

 private:
  ProgressCallback callback_;
};

/// Such as "1 rank" or "3 ranks".
inline std::string counted(int64_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

}  // namespace rankwise
