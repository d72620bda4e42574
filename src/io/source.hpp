// How a user names an input, and the options that say how to read it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "src/io/crew.hpp"

namespace rankwise::io {

/// FILE or FILE:SELECTION, where FILE may be a pattern.
struct Source {
  std::string path;
  std::vector<std::string> selection;
  /// The files that a pattern stands for, in order, if they are several.
  std::vector<std::string> matches = {};
  /// Of a source of keys or labels: the selection of the values in the same file.
  std::optional<std::vector<std::string>> beside = {};

  /// A file whose own name has a colon or a star is found too. Refuses a file that is not there.
  static Source parse(const std::string& text);
  /// Whether `parse` would find a file.
  static bool exists(const std::string& text);

  bool is_pattern() const { return !matches.empty(); }
  /// One for each file.
  std::vector<Source> files() const;
  Source first_file() const { return {is_pattern() ? matches.front() : path, selection, {}, beside}; }
  /// Something else in the same files.
  Source selecting(std::vector<std::string> other) const {
    return {path, std::move(other), matches, selection};
  }

  /// In lower case, with its dot, and without a final ".gz".
  std::string extension() const;
};

struct TextSurvey;

struct ReadOptions {
  std::optional<bool> header;
  std::optional<char> delimiter;  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal;
  int64_t skip_rows = 0;
  std::vector<std::string> missing;
  std::vector<std::string> ignore;   ///< A selection.
  std::vector<std::string> claimed;  ///< By other options, and so not among the values unless selected.
  Crew crew;
  /// Shared by all copies, so that a file of both keys and values is surveyed once.
  using Surveys = std::map<std::string, std::shared_ptr<const TextSurvey>>;
  std::shared_ptr<Surveys> surveys = std::make_shared<Surveys>();
};

/// The items of a comma list, which may be quoted as in CSV.
std::vector<std::string> split_list(const std::string& text);

}  // namespace rankwise::io
