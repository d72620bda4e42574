// A whole text file in memory.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "kernels/runtime/error.hpp"

namespace rankwise::io {

/// What a file says of one of its columns.
struct Declaration {
  bool is_text = false;
  std::vector<std::string> values;  ///< All that it may have, if they are listed.
};

struct TextFile {
  std::string path;
  std::string text;  ///< Valid UTF-8 without a byte-order mark. Every line ends in "\n" alone.
  std::vector<Declaration> declared = {};  ///< If there are any, the text is CSV under a header.

  /// Inflates a file that is named *.gz, and turns ARFF into CSV.
  static TextFile load(const std::string& path);

  template <class... Args>
  Refusal error_at(int64_t line, fmt::format_string<Args...> cause, Args&&... args) const {
    return bad_input("{}, line {}: {}", path, line, fmt::format(cause, std::forward<Args>(args)...));
  }
};

/// Text from the input in quotes, cut short if it is long.
std::string excerpt(std::string_view text);

}  // namespace rankwise::io
