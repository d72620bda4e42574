// A table of rows to be answered, whose columns are those of the data that answers them.
#pragma once

#include "src/io/key_arrays.hpp"
#include "src/io/table.hpp"

namespace rankwise::io {

struct Schema {
  std::string label;  ///< Of the data, for messages.
  int64_t width = 0;
  /// Where the data's values and its labels stand in its table, if they come from one.
  std::optional<TableOrigin> values = {};
  std::optional<TableOrigin> labels = {};
  bool labels_are_text = false;
};

/// Columns are matched by name if the first line holds the data's names, and otherwise by position.
class QueryTable {
 public:
  /// `options.claimed` only tells names that a header may have.
  QueryTable(const Source& source, const ReadOptions& options, const Console& console, Schema schema);

  /// Some columns as true answers, which are then no values.
  std::vector<KeyArray> claim(const std::vector<std::string>& selection);

  /// Of two axes. It need not be as wide as the data if no match was found.
  ArrayPointer values() const;

  /// The column that holds the labels in the data, if it is here too.
  std::optional<KeyArray> labels() const;

 private:
  struct Match {
    std::vector<int64_t> values;
    std::optional<int64_t> label = {};
  };
  Match match() const;

  Schema schema_;
  bool has_selection_;
  const Console& console_;
  TextFile file_;
  Table table_;
  std::vector<int64_t> claimed_;
};

}  // namespace rankwise::io
