#include "src/io/cells.hpp"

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
  if (const auto integer = parse_integer(text)) {
    cell.kind = Cell::Kind::integer;
    cell.integer = *integer;
    cell.real = static_cast<double>(*integer);
  } else if (const auto real = parse_real(text)) {
    cell.kind = std::isnan(*real) ? Cell::Kind::not_a_number : Cell::Kind::real;
    cell.real = *real;
    cell.decimal_point = text.find('.') != std::string_view::npos;
  }
  const std::string_view digits = without_sign(text);
  cell.leading_zero = digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
  return cell;
}

bool same_number(const Cell& a, const Cell& b) {
  return a.kind == Cell::Kind::integer && b.kind == Cell::Kind::integer ? a.integer == b.integer
                                                                        : a.real == b.real;
}

}  // namespace

CellReader::CellReader(const ReadOptions& options, char delimiter)
    : decimal_(options.decimal),
      comma_may_be_decimal_(delimiter == ';' || delimiter == '\t'),
      missing_words_(options.missing) {
  for (const std::string& word : missing_words_) {
    if (const Cell cell = read_plain_number(word); cell.is_number()) missing_numbers_.push_back(cell);
  }
}

Cell CellReader::read(std::string_view text) const {
  if (std::ranges::find(missing_words_, text) != missing_words_.end()) return {Cell::Kind::named_missing};
  if (text.empty() || text == "?") return {Cell::Kind::blank};
  if (text == "NA") return {Cell::Kind::not_a_number};
  const Cell cell = read_number(text);
  const auto is_named = [&](const Cell& missing) { return cell.is_number() && same_number(cell, missing); };
  return std::ranges::any_of(missing_numbers_, is_named) ? Cell{Cell::Kind::named_missing} : cell;
}

Cell CellReader::read_number(std::string_view text) const {
  if (!decimal_) {
    const Cell plain = read_plain_number(text);
    if (!plain.is_word() || !comma_may_be_decimal_ || text.find(',') == std::string_view::npos) return plain;
  }

  // Only a stated decimal mark makes the other one a separator of thousands.
  const char decimal = decimal_.value_or(',');
  const char grouping = decimal == ',' ? '.' : ',';
  std::string plain(text);
  if (decimal_ && is_grouped(without_sign(text.substr(0, text.find(decimal))), grouping))
    std::erase(plain, grouping);
  if (plain.find(grouping) != std::string::npos) return {};
  std::ranges::replace(plain, decimal, '.');

  Cell cell = read_plain_number(plain);
  cell.decimal_point = false;
  cell.decimal_comma = !decimal_ && cell.is_number();
  cell.could_be_thousands = cell.decimal_comma && is_grouped(without_sign(text), ',');
  return cell;
}

void ColumnProfile::add(const Cell& cell, int64_t line, std::string_view text) {
  if (!text.empty()) ++filled;
  if (cell.is_word()) words.add(line, text);
  if (cell.kind == Cell::Kind::not_a_number) not_a_number.add(line, text);
  if (!cell.is_number()) return;
  ++numbers;
  if (cell.kind == Cell::Kind::real) {
    all_integers = false;
    all_whole = all_whole && is_exact_integer(cell.real);
  }
  leading_zeros = leading_zeros || cell.leading_zero;
  if (cell.decimal_point) decimal_points.add(line, text);
  if (cell.decimal_comma) decimal_commas.add(line, text);
  if (cell.could_be_thousands) ++could_be_thousands;
}

}  // namespace rankwise::io
