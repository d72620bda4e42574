// Messages to the user on standard error. Only the root prints them.
#pragma once

#include <string>
#include <string_view>

#include "kernels/runtime/timings.hpp"

namespace rankwise {

/// With what a terminal would obey, and bytes that are not UTF-8, written as in "\x0a" or "\u202e". Those in
/// `kept` stay.
std::string with_visible_controls(std::string_view text, std::string_view kept = {});

/// Writes "rankwise: KIND: TEXT" as one line, with visible controls.
void print_message(std::string_view kind, std::string_view text);

class Console {
 public:
  Console(bool is_root, bool quiet) : is_root_(is_root), chatty_(is_root && !quiet) {}

  /// Whether notices, progress and tables are printed here.
  bool chatty() const { return chatty_; }

  /// With warnings only.
  Console quietly() const { return {is_root_, true}; }

  void notice(std::string_view text) const {
    if (chatty_) print_message("", text);
  }

  void warning(std::string_view text) const {
    if (is_root_) print_message("warning", text);
  }

 private:
  bool is_root_;
  bool chatty_;
};

/// Shows how far long work has come: a bar on a terminal, and plain lines in a log. Short work shows nothing.
class Progress {
 public:
  Progress(const Console& console, std::string task);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void update(int64_t done, int64_t total);

 private:
  std::string task_;
  bool enabled_;
  bool on_terminal_;
  bool bar_drawn_ = false;
  double next_update_ = 1;
  Stopwatch watch_;
};

/// Such as "1 rank" or "3 ranks".
inline std::string counted(int64_t count, const std::string& noun) {
  return std::to_string(count) + ' ' + noun + (count == 1 ? "" : "s");
}

/// Such as "42 s", "3 min 05 s" or "2 h 10 min".
std::string readable_seconds(double seconds);

}  // namespace rankwise
