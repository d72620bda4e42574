// How a user names an input, and the options that say how to read it.
#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "rankwise/types.hpp"
#include "src/io/sources/read_team.hpp"
#include "src/io/text/text_file.hpp"

namespace rankwise::io {

/// FILE or FILE:SELECTION, where FILE may be a pattern, or a folder of Parquet or Arrow files.
struct Source {
  std::string path;
  std::vector<std::string> selection;
  /// The files of a pattern or a folder, in natural order, if they are several or lie in folders of keys.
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

struct ArrowDataset;
struct TextSurvey;

/// NAME OP VALUE, as `--where` has it.
struct RowTest {
  std::string name;
  Comparison comparison;
  std::string value;
};

/// What the readers have found a use for, so that an option that applies to nothing can be refused.
struct OptionUse {
  std::set<std::string> typed_columns;  ///< Items of `--text` and `--numbers`.
  bool has_read_text = false;
};

/// What keys, labels or targets are wanted as.
enum class KeyType {
  as_written,  ///< Text, unless all cells are plain numbers.
  text,
  numbers  ///< Unless there are words.
};

/// Which rows of a table's columns a rank has at hand, once they are parsed.
enum class Holding {
  all_rows,
  own_rows  ///< Those that it has parsed. Reading others parses them again.
};

struct ReadOptions {
  std::optional<bool> header;
  std::optional<bool> comments;
  std::optional<char> delimiter;  ///< A space stands for any run of spaces and tabs.
  std::optional<char> decimal;
  bool decimal_is_inferred = false;
  std::string encoding;  ///< As iconv names it. Empty for UTF-8.
  int64_t skip_rows = 0;
  /// Whether the command has `--rows` and is not given it, and where that ends otherwise.
  bool lacks_rows = false;
  int64_t rows_end = std::numeric_limits<int64_t>::max();
  std::optional<bool> uses_valid_range;
  bool pairs_by_position = false;
  bool stacks_files = false;  ///< Whether those of a pattern are an ensemble.
  /// An ensemble's members are cut to it, and other files may overlap outside it.
  std::optional<Period> period;
  KeyType key_type = KeyType::as_written;
  bool rounds_integers = false;  ///< The job's results are float64 anyway.
  std::vector<std::string> missing;
  /// Selections.
  std::vector<std::string> as_text;
  std::vector<std::string> as_numbers;
  std::vector<std::string> ignore;
  std::vector<std::string> claimed;   ///< By other options, and so not among the values unless selected.
  std::vector<std::string> foreseen;  ///< Names that a later option is likely to claim.
  std::vector<RowTest> tests;         ///< A reader may give missing values for rows that fail one.
  std::string date_format;
  bool reads_calendar_keys = false;      ///< Whether NAME.PART means a part of times.
  bool keeps_seconds = false;            ///< Whether such keys all hold seconds.
  bool uses_only_named_columns = false;  ///< If there is a selection.
  bool counts_texts = false;  ///< Whether selected columns of text serve as values, by their codes.
  ReadTeam team = ReadTeam();
  Holding of_values = Holding::all_rows;
  Holding of_keys = Holding::all_rows;
  bool spreads_key_texts = false;  ///< Whether a rank may hold just a range of a key's different texts.
  /// Shared by all copies, so that a file of both keys and values is surveyed once.
  using Surveys = std::map<std::string, std::shared_ptr<const TextSurvey>>;
  std::shared_ptr<Surveys> surveys = std::make_shared<Surveys>();
  using ArrowDatasets = std::map<std::string, std::shared_ptr<const ArrowDataset>>;
  std::shared_ptr<ArrowDatasets> arrow_datasets = std::make_shared<ArrowDatasets>();
  std::shared_ptr<OptionUse> use = std::make_shared<OptionUse>();

  TextFile text_file(const std::string& path) const { return {path, team, encoding}; }
  /// Whether `selection`, which is one of the above, has the name of a dataset. Notes its use.
  bool names(const std::vector<std::string>& selection, const std::string& name) const;
};

/// The items of a comma list, which may be quoted as in CSV.
std::vector<std::string> split_list(const std::string& text);
std::string as_listed(std::string_view item);
/// One item of such a list, as it must be typed in a shell.
std::string as_typed(std::string_view item);
/// In quotes, if a shell needs them.
std::string shell_word(const std::string& word);

}  // namespace rankwise::io
