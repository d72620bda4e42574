// A table in a text file, as people and spreadsheets save it.
#pragma once

#include <functional>
#include <span>

#include "src/io/table_layout.hpp"
#include "src/run/console.hpp"

namespace rankwise::io {

/// Opening checks every record and learns what each column holds. Values are read in a second pass.
class Table {
 public:
  struct FirstRecord {
    std::vector<std::string> cells;
    int64_t line = 0;
  };

  /// What a kind of table knows about its own first line.
  struct Conventions {
    /// Whether it is a header. Without an answer, the rules of all tables decide.
    std::function<std::optional<bool>(const Table&)> is_header;
    /// May refuse it with a better message than that its width is wrong.
    std::function<void(const Table&)> check;
    /// At one of these widths, an empty last column is a column.
    std::vector<int64_t> widths = {};
  };

  /// `file` must outlive the table. Reports what was skipped and whether a header was found.
  Table(const TextFile& file, const Source& source, const ReadOptions& options, const Console& console,
        const Conventions& conventions);

  const TextFile& file() const { return file_; }
  const FirstRecord& first_record() const { return first_; }
  bool has_title() const { return layout_.title_records > 0; }
  char delimiter() const { return layout_.delimiter; }
  bool has_header() const { return has_header_; }
  /// Without the header. While conventions are asked, without the first record.
  int64_t rows() const { return rows_; }
  /// Rows of empty cells, which do not count among `rows()`.
  int64_t empty_rows() const { return empty_rows_; }
  int64_t columns() const { return std::ssize(profiles_); }
  const ColumnProfile& profile(int64_t column) const { return profiles_[column]; }
  /// From the header, or else the position.
  std::string name(int64_t column) const;

  /// For messages.
  std::string list_names(const std::vector<int64_t>& columns) const;
  /// Empty unless the file lists them.
  std::vector<std::string> declared_values(int64_t column) const;

  /// Among the cells of the first record, whatever their case.
  std::optional<int64_t> find_name(const std::string& name) const;

  std::vector<int64_t> all_columns() const;
  /// The columns that the source selects, or all of them.
  std::vector<int64_t> selected() const;
  std::vector<int64_t> find_columns(const std::vector<std::string>& selection) const;

  /// Refuses columns that have a word, or whose common decimal mark is in doubt.
  void require_numbers(const std::vector<int64_t>& columns) const;

  Cell read(std::string_view text) const { return reader_.read(text); }

  /// Calls `visit(line, cells)` for each of `rows()`.
  template <class Visit>
  void for_each_row(Visit visit) const {
    for (Records records = body_; records.next();) visit(records.line(), std::span(records.cells()));
  }

 private:
  void apply_declarations();
  /// The width of the first row that differs from the first record's is left in `ragged_`.
  void profile_body();
  void note_rows_among_comments(const Records& records);
  bool first_record_is_header(const ReadOptions& options, const Conventions& conventions) const;

  const TextFile& file_;
  std::vector<std::string> selection_;
  TableLayout layout_;
  CellReader reader_;
  Records body_;
  FirstRecord first_;
  bool has_header_ = false;
  int64_t rows_ = 0;
  int64_t empty_rows_ = 0;
  std::vector<ColumnProfile> profiles_;
  Sighting ragged_;
  Sighting commented_rows_;
};

/// The first and last column that a position, a range, "first" or "last" names. They need not exist.
std::optional<std::pair<int64_t, int64_t>> columns_by_position(const std::string& item, int64_t columns);

}  // namespace rankwise::io
