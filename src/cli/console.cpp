#include "src/cli/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <memory>

#include "kernels/runtime/timings.hpp"
#include "src/io/sources/source.hpp"
#include "src/io/writing/visible_text.hpp"

namespace rankwise::cli {
namespace {

class ProgressBar {
 public:
  explicit ProgressBar(std::string task) : task_(std::move(task)) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  ~ProgressBar() {
    if (is_drawn_) std::cerr << "\r\033[K";
  }

  void update(int64_t done, int64_t total) {
    const double elapsed = watch_.seconds();
    if (elapsed < next_update_ || done == 0 || done == total) return;
    const double fraction = static_cast<double>(done) / static_cast<double>(total);
    const std::string state =
        fmt::format("{}%, about {} left", 100 * done / total, readable_seconds(elapsed / fraction - elapsed));
    if (on_terminal_) {
      constexpr int64_t width = 30;
      std::cerr << fmt::format("\r{} [{:<{}}] {}\033[K", task_, std::string(width * done / total, '#'), width,
                               state);
      is_drawn_ = true;
      next_update_ = elapsed + 0.1;
    } else {
      print_message("", fmt::format("{}: {}", task_, state));
      next_update_ = elapsed + std::clamp(elapsed, 2.0, 300.0);  // ever rarer, so that a log stays short
    }
  }

 private:
  std::string task_;
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_drawn_ = false;
  double next_update_ = 1;
  Stopwatch watch_;
};

}  // namespace

void print_message(std::string_view kind, std::string_view text) {
  std::cerr << fmt::format("rankwise: {}{}{}\n", kind, kind.empty() ? "" : ": ",
                           io::with_visible_controls(text));
}

std::string message_of(const Failure& failure) {
  return failure.describe([](const Remedy& remedy) {
    return (remedy.option.size() == 1 ? "-" : "--") + remedy.option +
           (remedy.value.empty() ? "" : ' ' + io::as_typed(remedy.value));
  });
}

Logger console_logger() {
  return {[](std::string_view text) { print_message("", text); },
          [](std::string_view text) { print_message("warning", text); },
          [](const std::string& task) -> ProgressCallback {
            return std::bind_front(&ProgressBar::update, std::make_shared<ProgressBar>(task));
          }};
}

std::string readable_seconds(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

}  // namespace rankwise::cli
