// How a user names an input, and the options that say how to read it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace rankwise::io {

/// FILE or FILE:SELECTION.
struct Source {
  std::string path;
  std::vector<std::string> selection;

  /// A file whose own name has a colon is found too. Refuses a file that is not there.
  static Source parse(const std::string& text);
  /// Whether `parse` would find a file.
  static bool exists(const std::string& text);

  /// In lower case, with its dot, and without a final ".gz".
  std::string extension() const;
};

struct ReadOptions {
  std::optional<bool> header;
  std::optional<char> delimiter;  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal;
  int64_t skip_rows = 0;
  std::vector<std::string> missing;
  std::vector<std::string> ignore;   ///< A selection.
  std::vector<std::string> claimed;  ///< By other options, and so not among the values unless selected.
};

/// The items of a comma list, which may be quoted as in CSV.
std::vector<std::string> split_list(const std::string& text);

}  // namespace rankwise::io
