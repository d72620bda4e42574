#include "src/io/records.hpp"

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>

namespace rankwise::io {

bool Records::next() {
  while (next_or_blank()) {
    if (!problem_.empty() || !std::ranges::all_of(cells_, &std::string_view::empty)) return true;
    if (width() > 0) ++empty_rows_;
  }
  return false;
}

bool Records::next_or_blank() {
  comments_.clear();
  for (skip_spaces(); at_comment(); skip_spaces()) {
    comments_.emplace_back(next_line_, rest_.substr(0, rest_.find('\n')));
    skip_lines(1);
  }
  if (rest_.empty()) return false;

  line_ = next_line_;
  cells_.clear();
  unescaped_.clear();
  problem_ = {};
  for (bool more = !at_line_end(); more;) {
    cells_.push_back(rest_.starts_with('"') ? take_quoted() : take_plain());
    skip_spaces();
    more = !at_line_end();
    if (more && delimiter_ != ' ') {
      rest_.remove_prefix(1);
      skip_spaces();
    }
  }
  skip_lines(1);
  return true;
}

void Records::skip_lines(int64_t count) {
  for (; count > 0 && !rest_.empty(); --count, ++next_line_) {
    rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size() - 1) + 1);
  }
}

bool Records::at_comment() const {
  constexpr std::array spreadsheet_errors{"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"};
  if (rest_.empty() || comment_marks_.find(rest_.front()) == std::string_view::npos) return false;
  const bool is_cell = rest_.size() > 2 && (delimiter_ == ',' || delimiter_ == ';') &&
                       rest_[1] == delimiter_ && !ends_cell(rest_[2]);
  return !is_cell && std::ranges::none_of(spreadsheet_errors,
                                          [&](const char* error) { return rest_.starts_with(error); });
}

void Records::skip_spaces() {
  while (!rest_.empty() && is_space(rest_.front())) rest_.remove_prefix(1);
}

std::string_view Records::take_plain() {
  size_t length = 0;
  while (length < rest_.size() && !ends_cell(rest_[length])) ++length;
  std::string_view cell = rest_.substr(0, length);
  rest_.remove_prefix(length);
  while (!cell.empty() && is_space(cell.back())) cell.remove_suffix(1);
  return cell;
}

std::string_view Records::take_quoted() {
  bool has_escapes = false;
  size_t close = rest_.find('"', 1);
  for (; close != std::string_view::npos && rest_.substr(close).starts_with("\"\"");
       close = rest_.find('"', close + 2)) {
    has_escapes = true;
  }
  if (close == std::string_view::npos) {
    problem_ = "a quote is never closed";
    return take_plain();
  }

  const std::string_view cell = rest_.substr(1, close - 1);
  rest_.remove_prefix(close + 1);
  next_line_ += std::ranges::count(cell, '\n');
  if (!take_plain().empty())
    problem_ = "text follows a closing quote; write a quote inside a quoted cell twice";
  if (!has_escapes) return cell;
  return unescaped_.emplace_back(boost::replace_all_copy(std::string(cell), "\"\"", "\""));
}

}  // namespace rankwise::io
