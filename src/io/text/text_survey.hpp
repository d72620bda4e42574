// The first pass over a table of text.
#pragma once

#include "src/io/tables/column_profile.hpp"
#include "src/io/text/arff.hpp"
#include "src/io/text/kept_numbers.hpp"
#include "src/io/text/text_list.hpp"

namespace rankwise::io {

/// The rows of a text file, as cells.
struct TextRows {
  TextFile file;
  Dialect dialect;
  std::optional<Arff> arff;

  /// Calls `visit(line, cells)` for each row that `records` has left, and refuses one with a problem.
  /// `visit` may move the records on once it is done with the cells.
  template <class Visit>
  void visit(Records& records, const Visit& visit) const {
    if (arff) {
      for (ArffRow row(*arff, file); records.next();) {
        if (row.cut(records.line(), records.cells().front())) visit(records.line(), row.cells());
      }
      return;
    }
    while (records.next()) {
      if (!records.problem().empty()) throw file.error_at(records.line(), "{}", records.problem());
      visit(records.line(), records.cells());
    }
  }
};

/// What was found in some records.
struct TextFindings {
  int64_t rows = 0;
  /// That of the last row, if it starts with "Total".
  int64_t total_line = 0;
  Occurrences ragged;             ///< The width of a row that differs from the first record's.
  bool has_wide_comment = false;  ///< One with as many cells as a row.

  void merge(const TextFindings& other, int64_t lines_before);
};

/// Of all that follows a table's first record.
struct TextSurvey : TextFindings {
  std::vector<Stretch> stretches;
  std::vector<int64_t> first_rows;  ///< Of each stretch, and of the end.
  std::vector<ColumnProfile> profiles;
  std::vector<int64_t> empty_rows;         ///< For each row of empty cells, how many other rows are above it.
  std::vector<int64_t> text_columns = {};  ///< Kept columns whose words and booleans were given codes.
  std::vector<int64_t> passed_over = {};   ///< Sorted. Their profiles are empty.
  std::vector<int64_t> kept_columns = {};  ///< Sorted.
  std::shared_ptr<KeptNumbers> numbers =
      {};  ///< The first record, and then the rows of this rank's stretches.
  /// For kept columns of text alone, and each of this rank's stretches: the texts whose codes `numbers` has.
  /// The first record's text has the code 0. The first to read a column takes them, and others parse it
  /// again.
  mutable std::map<int64_t, std::vector<TextList>> texts = {};
};

/// All are sorted.
struct ColumnsToKeep {
  std::vector<int64_t> numbers;
  std::vector<int64_t> texts;  ///< Some of those. Texts cost much, and are kept only if they are asked for.
  std::vector<int64_t> selected;  ///< Those of them that are sure to be read, however many texts they have.
  std::vector<int64_t> passed_over = {};  ///< Others, whose cells are not even looked at.
};

/// Collective. `first` are the cells of the record that ends at `body`.
TextSurvey survey_text(const TextRows& text, const CellReader& reader, const std::vector<std::string>& first,
                       Position body, ColumnsToKeep columns_to_keep);

/// The cells that a comment would have as a row.
std::vector<std::string> cells_of_comment(std::string_view comment, char delimiter);

}  // namespace rankwise::io
