// Cuts text into records and cells, keeping count of lines.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <span>

#include "src/io/text/text_file.hpp"

namespace rankwise::io {

using Cells = std::span<const std::string_view>;

struct Dialect {
  /// A space stands for any run of spaces and tabs.
  char delimiter = ',';
  /// Lines that start with one are passed over, unless it is a cell of its own or starts an error such as
  /// #N/A.
  std::string_view comment_marks = {};
  /// As in RFC 4180.
  bool has_quotes = true;
  int64_t most_cells = std::numeric_limits<int64_t>::max();
  /// If it is set, a line of this many cells is no comment.
  int64_t row_width = 0;
};

/// Every line that is not blank is one cell.
inline constexpr Dialect whole_lines{'\n', "", false};

/// Up to eight digits without a sign or a leading zero, as `Records::take_integer_lines` takes them.
std::optional<uint32_t> plain_integer(std::string_view text);

/// Cells are trimmed.
class Records {
 public:
  Records(std::string_view text, const Dialect& dialect);
  /// `file` must outlive the records.
  Records(const TextFile& file, const Dialect& dialect, const Stretch& stretch = {});
  Records(const Records&) = delete;
  Records& operator=(const Records&) = delete;

  /// Moves to the next record that has a filled cell. False at the end.
  bool next();
  /// Moves to the next record even if it is blank.
  bool next_or_blank();
  /// Passes over whole lines, whatever they hold.
  void skip_lines(int64_t count);
  /// Passes over all records, faster than by moving to each.
  void skip_to_end();

  /// Passes over the lines that are `start` and then `width` plain integers, at several times the speed of
  /// records. They fill `numbers` while it has room, and `line` is that of the first. Returns how many lines.
  int64_t take_integer_lines(std::string_view start, int64_t width, std::span<uint32_t> numbers);

  /// These last until the next move.
  Cells cells() const { return {cells_.data(), width_}; }
  int64_t width() const { return static_cast<int64_t>(width_); }
  /// False for a cell that holds a quote itself.
  bool is_quoted(int64_t cell) const { return *(cells_[cell].data() + cells_[cell].size()) == '"'; }
  /// Where the record starts, counted from 1.
  int64_t line() const { return line_; }
  /// Just past the record, in a file.
  Position position() const { return {offset(), next_line_}; }
  /// How many records of empty cells `next` has passed over.
  int64_t empty_rows() const { return empty_rows_; }
  /// What is wrong with the record, if anything.
  std::string_view problem() const { return problem_; }
  bool has_too_many_cells() const { return !problem_.empty() && width() == dialect_.most_cells; }

  /// Is given each comment that a move passes over, and its line.
  std::function<void(int64_t, std::string_view)> on_comment;

 private:
  enum Role : uint8_t { is_space = 1, starts_comment = 2, starts_quote = 4 };

  explicit Records(const Dialect& dialect);

  bool has_role(char letter, Role role) const { return (roles_[static_cast<uint8_t>(letter)] & role) != 0; }
  int64_t offset() const { return blocks_offset_ - (stop_ - at_); }
  bool has_line() { return offset() < end_ && (at_ != stop_ || read_more()); }
  bool read_more();
  const char* past_line(const char* from) const;
  const char* past_spaces(const char* from) const;
  bool is_comment(const char* start) const;
  /// False if a quote may be closed in text that has not been read.
  bool cut_record(bool may_read_more);
  /// Takes cells while they have nothing to trim, and no quotes but a pair around them. True at the end of
  /// the line.
  bool take_bare_cells(const char*& at, size_t& width);
  /// These move `at` to the delimiter or the line end.
  std::string_view take_plain(const char*& at) const;
  std::optional<std::string_view> take_quoted(const char*& at);

  Dialect dialect_;
  std::array<uint8_t, 256> roles_{};
  std::string own_text_;
  std::optional<LineBlocks> blocks_;
  /// The text that is left ends in "\n", and has padding.
  const char* at_ = nullptr;
  const char* stop_ = nullptr;
  int64_t blocks_offset_ = 0;  ///< Of `stop_`.
  int64_t end_ = Stretch().end;
  int64_t line_ = 0;
  int64_t next_line_ = 1;
  int64_t empty_rows_ = 0;
  std::vector<std::string_view> cells_{16};
  size_t width_ = 0;
  std::deque<std::string> unescaped_;
  std::string problem_;
};

}  // namespace rankwise::io
