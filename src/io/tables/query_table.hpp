// A table of rows to be answered, whose columns are those of the data that answers them.
#pragma once

#include "src/io/sources/key_arrays.hpp"
#include "src/io/sources/schema.hpp"

namespace rankwise::io {

/// The first line that `--skip-rows` passes over although it fits the table as a row, or 0.
int64_t row_among_skipped_lines(const Source& source, const ReadOptions& options);

/// Columns are matched by name if the first line holds the data's names, and otherwise by position.
class QueryTable {
 public:
  /// `options.claimed` only tells names that a header may have. `schema` must outlive the table.
  QueryTable(const Source& source, const ReadOptions& options, const Logger& logger, const Schema& schema);

  /// Some columns as true answers, which are then no values.
  std::vector<KeyArray> claim(const std::vector<std::string>& selection);

  /// Of two axes, and as wide as the data. Reports the columns.
  Features values() const;

  /// The column that holds the labels in the data, if it is here too.
  std::optional<KeyArray> labels() const;

 private:
  struct Match {
    std::vector<int64_t> values;
    std::optional<int64_t> label = {};
  };
  KeyType label_type() const { return schema_.labels_are_text ? KeyType::text : KeyType::numbers; }
  Match match() const;
  /// The same columns could also be the values and a label. Refuses them unless their types decide.
  Match or_with_label(Match laid_out, const std::vector<int64_t>& usable) const;
  Match match_by_name(const std::vector<int64_t>& columns) const;
  /// If `columns` are as many as in the data's table, and its values fall on `usable` ones, which are sorted.
  std::optional<Match> match_as_laid_out(std::vector<int64_t> columns, bool has_label,
                                         const std::vector<int64_t>& usable) const;

  const Schema& schema_;
  std::vector<std::string> ignore_;
  const Logger& logger_;
  TablePointer opened_;
  const Table& table_ = *opened_;
  bool has_selection_ = !table_.selection().empty();
  std::vector<int64_t> claimed_;
};

}  // namespace rankwise::io
