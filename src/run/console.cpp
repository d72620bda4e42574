#include "src/run/console.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cmath>
#include <iostream>

namespace rankwise {

std::string with_visible_controls(std::string_view text, std::string_view kept) {
  namespace utf = boost::locale::utf;
  std::string visible;
  for (const char* at = text.begin(); at != text.end();) {
    const char* const start = at;
    const utf::code_point letter = utf::utf_traits<char>::decode(at, text.end());
    const bool is_control = letter < ' ' && kept.find(*start) == std::string_view::npos;
    const bool turns_text_around =
        (letter >= 0x202a && letter <= 0x202e) || (letter >= 0x2066 && letter <= 0x2069);
    if (is_control || letter == 0x7f || !utf::is_valid_codepoint(letter)) {
      visible += fmt::format("\\x{:02x}", static_cast<uint8_t>(*start));
      at = start + 1;
    } else if ((letter >= 0x80 && letter < 0xa0) || turns_text_around) {
      visible += fmt::format("\\u{:04x}", letter);
    } else {
      visible.append(start, at);
    }
  }
  return visible;
}

void print_message(std::string_view kind, std::string_view text) {
  std::cerr << fmt::format("rankwise: {}{}{}\n", kind, kind.empty() ? "" : ": ", with_visible_controls(text));
}

std::string readable_seconds(double seconds) {
  const auto whole = static_cast<int64_t>(std::ceil(seconds));
  if (whole < 60) return fmt::format("{} s", whole);
  if (whole < 3600) return fmt::format("{} min {:02} s", whole / 60, whole % 60);
  return fmt::format("{} h {:02} min", whole / 3600, whole / 60 % 60);
}

Progress::Progress(const Console& console, std::string task)
    : task_(std::move(task)),
      enabled_(console.chatty()),
      on_terminal_(enabled_ && isatty(STDERR_FILENO) != 0) {}

Progress::~Progress() {
  if (bar_drawn_) std::cerr << "\r\033[K";
}

void Progress::update(int64_t done, int64_t total) {
  const double elapsed = watch_.seconds();
  if (!enabled_ || elapsed < next_update_ || done == 0 || done == total) return;
  const double fraction = static_cast<double>(done) / static_cast<double>(total);
  const std::string state =
      fmt::format("{}%, about {} left", 100 * done / total, readable_seconds(elapsed / fraction - elapsed));
  if (on_terminal_) {
    constexpr int64_t width = 30;
    std::cerr << fmt::format("\r{} [{:<{}}] {}\033[K", task_, std::string(width * done / total, '#'), width,
                             state);
    bar_drawn_ = true;
    next_update_ = elapsed + 0.1;
  } else {
    print_message("", fmt::format("{}: {}", task_, state));
    next_update_ = elapsed + std::clamp(elapsed, 2.0, 300.0);  // ever rarer, so that a log stays short
  }
}

}  // namespace rankwise
