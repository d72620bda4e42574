// Cuts text into records and cells, keeping count of lines.
#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

namespace rankwise::io {

/// Cells are trimmed, and may be quoted as in RFC 4180. A copy goes on from the same place.
class Records {
 public:
  /// A `delimiter` of ' ' stands for any run of spaces and tabs. Lines that start with one of
  /// `comment_marks` are passed over, unless that is a cell of its own or starts an error such as #N/A.
  Records(std::string_view text, char delimiter, std::string_view comment_marks)
      : rest_(text), delimiter_(delimiter), comment_marks_(comment_marks) {}

  /// Moves to the next record that has a filled cell. False at the end.
  bool next();
  /// Moves to the next record even if it is blank.
  bool next_or_blank();
  /// Passes over whole lines, whatever they hold.
  void skip_lines(int64_t count);

  /// These last until the next move.
  const std::vector<std::string_view>& cells() const { return cells_; }
  int64_t width() const { return std::ssize(cells_); }
  /// Where the record starts, counted from 1.
  int64_t line() const { return line_; }
  /// How many records of empty cells `next` has passed over.
  int64_t empty_rows() const { return empty_rows_; }
  /// The comments that the last move passed over, with their lines.
  const std::vector<std::pair<int64_t, std::string_view>>& comments() const { return comments_; }
  /// What is wrong with the record's quotes, if anything.
  std::string_view problem() const { return problem_; }

 private:
  bool is_space(char letter) const { return letter == ' ' || (letter == '\t' && delimiter_ != '\t'); }
  bool ends_cell(char letter) const {
    return letter == '\n' || letter == delimiter_ || (letter == '\t' && delimiter_ == ' ');
  }
  bool at_line_end() const { return rest_.empty() || rest_.front() == '\n'; }
  bool at_comment() const;
  void skip_spaces();
  std::string_view take_plain();
  std::string_view take_quoted();

  std::string_view rest_;
  char delimiter_;
  std::string_view comment_marks_;
  int64_t line_ = 0;
  int64_t next_line_ = 1;
  int64_t empty_rows_ = 0;
  std::vector<std::string_view> cells_;
  std::deque<std::string> unescaped_;
  std::vector<std::pair<int64_t, std::string_view>> comments_;
  std::string_view problem_;
};

}  // namespace rankwise::io
