// Weka's format: declared attributes above rows of comma-separated values.
#pragma once

#include <unordered_set>

#include "src/io/text/cells.hpp"
#include "src/io/text/records.hpp"

namespace rankwise::io {

struct Arff {
  struct Attribute {
    bool is_text = false;
    std::vector<std::string> values;  ///< All that it may have, if they are listed.
    std::unordered_set<std::string_view> allowed;
  };

  std::vector<std::string> names;
  std::deque<Attribute> attributes;
  Position data;  ///< Just past @data.

  /// None unless the first line that is neither blank nor a comment is @relation.
  static std::optional<Arff> read(const TextFile& file);

  /// Refuses a value that is not of its declared type.
  [[gnu::always_inline]] void check(const TextFile& file, int64_t line, size_t column, std::string_view text,
                                    const Cell& cell) const {
    const Attribute& attribute = attributes[column];
    if (attribute.is_text
            ? !attribute.allowed.empty() && !cell.is_missing_text() && !attribute.allowed.contains(text)
            : cell.is_word())
      refuse(file, line, column, text);
  }

 private:
  [[noreturn]] void refuse(const TextFile& file, int64_t line, size_t column, std::string_view text) const;
};

/// Cuts lines below @data into one cell for each attribute.
class ArffRow {
 public:
  ArffRow(const Arff& arff, const TextFile& file) : arff_(arff), file_(file) {}

  /// False for a comment.
  bool cut(int64_t number, std::string_view text);
  Cells cells() const { return cells_; }

 private:
  const Arff& arff_;
  const TextFile& file_;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_;
};

}  // namespace rankwise::io
