// A whole text file in memory.
#pragma once

#include <string>
#include <string_view>

#include "kernels/runtime/error.hpp"

namespace rankwise::io {

struct TextFile {
  std::string path;
  std::string text;  ///< Valid UTF-8 without a byte-order mark. Every line ends in "\n" alone.

  /// Inflates a file that is named *.gz.
  static TextFile load(const std::string& path);

  template <class... Args>
  Refusal error_at(int64_t line, fmt::format_string<Args...> cause, Args&&... args) const {
    return bad_input("{}, line {}: {}", path, line, fmt::format(cause, std::forward<Args>(args)...));
  }
};

/// Text from the input in quotes, cut short if it is long.
std::string excerpt(std::string_view text);

}  // namespace rankwise::io
