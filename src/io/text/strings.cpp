#include "src/io/text/strings.hpp"

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/locale/encoding_utf.hpp>

#include "kernels/runtime/error.hpp"

namespace rankwise::io {
namespace {

namespace utf = boost::locale::utf;

/// Without a branch, so that it is vectorised.
bool is_ascii(std::string_view text) {
  uint8_t marks = 0;
  for (const uint8_t byte : text) marks |= byte | static_cast<uint8_t>(byte - 1);
  return marks < 0x80;
}

}  // namespace

size_t utf8_length(std::string_view text) {
  constexpr size_t stride = 128;
  for (const char* at = text.begin(); at < text.end();) {
    const std::string_view some = text.substr(at - text.begin(), stride);
    if (is_ascii(some)) at = some.end();
    while (at < some.end()) {
      const size_t length = at - text.begin();
      const utf::code_point letter = utf::utf_traits<char>::decode(at, text.end());
      if (letter == 0 || letter == utf::illegal || letter == utf::incomplete) return length;
    }
  }
  return text.size();
}

void require_utf8(std::string_view text, const std::string& origin) {
  if (utf8_length(text) == text.size()) return;
  throw bad_input("{}: a value like {} is not UTF-8 text; save it as UTF-8", origin,
                  excerpt(boost::locale::conv::utf_to_utf<char>(text.begin(), text.end())));
}

bool same_but_for_case(std::string_view a, std::string_view b) {
  if (is_ascii(a) || is_ascii(b)) return a.size() == b.size() && boost::iequals(a, b);
  static const std::locale unicode("C.UTF-8");
  const auto letters = [](std::string_view text) {
    return boost::locale::conv::utf_to_utf<wchar_t>(text.begin(), text.end());
  };
  return boost::iequals(letters(a), letters(b), unicode);
}

std::string excerpt(std::string_view text) {
  size_t length = 40;
  if (text.size() <= length) return fmt::format("'{}'", text);
  while (length > 0 && utf::utf_traits<char>::is_trail(text[length])) --length;
  return fmt::format("'{}...'", text.substr(0, length));
}

}  // namespace rankwise::io
