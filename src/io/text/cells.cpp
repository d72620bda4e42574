#include "src/io/text/cells.hpp"

#include <algorithm>
#include <cmath>

#include "src/io/numbers.hpp"

namespace rankwise::io {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view without_sign(std::string_view text) {
  return text.starts_with('-') || text.starts_with('+') ? text.substr(1) : text;
}

/// Whether `digits` is like "1,234" or "12,345,678".
bool is_grouped(std::string_view digits, char mark) {
  if (digits.size() < 5 || digits.size() % 4 == 0 || digits.front() == '0') return false;
  for (size_t at = 0; at < digits.size(); ++at) {
    if ((digits.size() - at) % 4 == 0 ? digits[at] != mark : !is_digit(digits[at])) return false;
  }
  return true;
}

Cell read_plain_number(std::string_view text) {
  Cell cell;
  const std::string_view digits = without_sign(text);
  if (const auto integer = parse_integer(text)) {
    cell.kind = Cell::Kind::integer;
    cell.integer = *integer;
    cell.real = static_cast<double>(*integer);
    cell.is_odd_integer = *integer >= 0 && digits.size() < text.size();
  } else if (const auto real = parse_real(text)) {
    cell.kind = std::isnan(*real) ? Cell::Kind::not_a_number : Cell::Kind::real;
    cell.real = *real;
    cell.decimal_point = std::ranges::find(text, '.') != text.end();
    cell.is_past_int64 = std::fabs(*real) >= 0x1p63 && std::ranges::all_of(digits, is_digit);
  }
  cell.leading_zero = digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
  return cell;
}

}  // namespace

CellReader::CellReader(const ReadOptions& options, char delimiter)
    : decimal_(options.decimal),
      comma_may_be_decimal_(!decimal_ && (delimiter == ';' || delimiter == '\t')),
      missing_words_(options.missing) {
  for (const std::string& word : missing_words_) {
    if (const Cell cell = read_plain_number(word); cell.is_number()) missing_numbers_.push_back(cell);
  }
}

bool CellReader::is_named_missing(std::string_view text, const Cell& cell) const {
  const auto is_same_number = [&](const Cell& other) {
    return cell.kind == Cell::Kind::integer && other.kind == Cell::Kind::integer
               ? cell.integer == other.integer
               : cell.real == other.real;
  };
  return std::ranges::find(missing_words_, text) != missing_words_.end() ||
         (cell.is_number() && std::ranges::any_of(missing_numbers_, is_same_number));
}

Cell CellReader::read_rare(std::string_view text) const {
  if (missing_words_.empty()) return read_any(text);
  Cell cell;
  if (!read_short_number(text, cell)) cell = read_any(text);
  return is_named_missing(text, cell) ? Cell{Cell::Kind::named_missing} : cell;
}

Cell CellReader::read_any(std::string_view text) const {
  if (text.empty() || text == "?") return {Cell::Kind::blank};
  if (text == "NA") return {Cell::Kind::not_a_number};
  if (is_surely_word(text)) return {};
  if (!decimal_ && (!comma_may_be_decimal_ || text.find(',') == std::string_view::npos))
    return read_plain_number(text);

  // Only a stated decimal mark makes the other one a separator of thousands.
  const char decimal = decimal_.value_or(',');
  const char grouping = decimal == ',' ? '.' : ',';
  thread_local std::string plain;
  plain = text;
  if (decimal_ && is_grouped(without_sign(text.substr(0, text.find(decimal))), grouping))
    std::erase(plain, grouping);
  if (plain.find(grouping) != std::string::npos) return {};
  if (const size_t mark = plain.find(decimal); mark != std::string::npos) plain[mark] = '.';

  Cell cell = read_plain_number(plain);
  cell.decimal_point = false;
  if (cell.kind == Cell::Kind::integer && plain.size() < text.size()) cell.is_odd_integer = true;
  cell.decimal_comma = !decimal_ && cell.is_number();
  cell.could_be_thousands = cell.decimal_comma && is_grouped(without_sign(text), ',');
  return cell;
}

}  // namespace rankwise::io
