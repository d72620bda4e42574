#include "src/io/writing/visible_text.hpp"

#include <fmt/format.h>

#include <boost/locale/utf.hpp>

namespace rankwise::io {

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

}  // namespace rankwise::io
