#include "src/io/text/cells.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <cmath>

#include "src/io/text/numbers.hpp"

namespace rankwise::io {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

std::string_view without_sign(std::string_view text) {
  return text.starts_with('-') || text.starts_with('+') ? text.substr(1) : text;
}

constexpr std::string_view unicode_minus = "\u2212";

bool is_null_word(std::string_view text) {
  constexpr std::array<std::string_view, 7> words{"NULL", "NONE", "N/A", "#N/A", "NAT", "\\N", "<NA>"};
  const auto is_same = [](char letter, char capital) {
    return (letter >= 'a' && letter <= 'z' ? letter - 'a' + 'A' : letter) == capital;
  };
  return std::ranges::any_of(words,
                             [&](std::string_view word) { return std::ranges::equal(text, word, is_same); });
}

/// The parts of a number such as "12,345,678.9".
struct Thousands {
  std::string_view mark;
  int64_t marks = 0;
  char decimal = 0;  ///< None for a whole number.

  static std::optional<Thousands> of(std::string_view text) {
    constexpr std::array<std::string_view, 8> known{",",      ".",      " ",      "'",
                                                    "\u2019", "\u00A0", "\u202F", "\u2009"};
    const auto take_digits = [&] {
      const size_t count = std::ranges::find_if_not(text, is_digit) - text.begin();
      text.remove_prefix(count);
      return count;
    };
    text = without_sign(text);
    if (text.starts_with('0')) return std::nullopt;
    if (const size_t leading = take_digits(); leading < 1 || leading > 3) return std::nullopt;
    const auto* const mark = std::ranges::find_if(known, [&](auto each) { return text.starts_with(each); });
    if (mark == known.end()) return std::nullopt;
    Thousands found{*mark};
    for (; text.starts_with(*mark); ++found.marks) {
      text.remove_prefix(mark->size());
      if (take_digits() != 3) return std::nullopt;
    }
    if (text.empty()) return found;
    found.decimal = text.front();
    text.remove_prefix(1);
    const bool has_decimals = (found.decimal == '.' || found.decimal == ',') && take_digits() > 0;
    return has_decimals && text.empty() ? std::optional(found) : std::nullopt;
  }

  uint8_t grouping() const {
    if (decimal != 0) return decimal == '.' ? Cell::shows_point : Cell::shows_comma;
    if (mark == "," || mark == ".")
      return marks < 2 ? 0 : mark == "," ? Cell::implies_point : Cell::implies_comma;
    return mark == " " ? 0 : Cell::suits_either;
  }
};

/// Such as "192.168.100.200".
bool could_be_address(std::string_view text, const Thousands& thousands) {
  if (thousands.mark != "." || thousands.marks != 3 || thousands.decimal != 0) return false;
  for (size_t end = text.size(); end > 3; end -= 4) {
    if (text.substr(end - 3, 3) > "255") return false;
  }
  return true;
}

/// What tells whether two spellings could be one number.
[[gnu::always_inline]] inline void note_spelling(std::string_view digits, size_t point, size_t exponent,
                                                 Cell& cell) {
  constexpr size_t most_digits = 17;  // that tell two float64 apart
  const std::string_view mantissa = digits.substr(0, exponent);
  const std::string_view decimals = mantissa.substr(std::min(point + 1, mantissa.size()));
  const bool has_exponent = mantissa.size() < digits.size();
  cell.places = uint32_t{1} << std::min<size_t>(decimals.size(), 31);
  cell.is_padded = decimals.size() > 1 && decimals.back() == '0';
  const bool is_code = has_exponent && decimals.empty() && is_exact_integer(cell.real);  // such as 2E3
  if (is_code || (!has_exponent && mantissa.size() > most_digits + 1 &&
                  mantissa.end() - std::ranges::find_if(mantissa, [](char letter) { return letter > '0'; }) >
                      int64_t{most_digits + 1})) {
    cell.is_padded = true;
    cell.places |= 3;
  }
  cell.is_long_whole = std::fabs(cell.real) >= 0x1p53 && !has_exponent && is_digit(digits.front()) &&
                       decimals.find_first_not_of('0') == std::string_view::npos;
  cell.has_lost_digits = cell.is_long_whole && point == digits.size() &&
                         !digits.ends_with(fmt::format("{:.0f}", std::fabs(cell.real)));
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
    const size_t exponent = std::min(digits.find_first_of("eE"), digits.size());
    if (std::isfinite(*real)) note_spelling(digits, std::min(digits.find('.'), exponent), exponent, cell);
  }
  cell.leading_zero = digits.size() > 1 && digits[0] == '0' && is_digit(digits[1]);
  return cell;
}

}  // namespace

std::optional<bool> parse_boolean(std::string_view text) {
  const auto is = [&](std::string_view word) {
    return std::ranges::equal(text, word, [](char letter, char small) { return (letter | 0x20) == small; });
  };
  return is("true") ? std::optional(true) : is("false") ? std::optional(false) : std::nullopt;
}

bool repeats_a_boolean(std::span<const std::string> texts) {
  return std::ranges::count(texts, true, parse_boolean) > 1 ||
         std::ranges::count(texts, false, parse_boolean) > 1;
}

CellReader::CellReader(const ReadOptions& options, char delimiter)
    : decimal_(options.decimal),
      decimal_is_inferred_(options.decimal_is_inferred),
      comma_may_be_decimal_(!decimal_ && (delimiter == ';' || delimiter == '\t' || delimiter == '|')),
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

/// As programs print all the digits of a float: with a point, and perhaps an exponent.
bool CellReader::read_long_real(std::string_view text, Cell& cell) const {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  size_t point = 0;
  while (point < digits.size() && is_digit(digits[point])) ++point;
  if (point == 0 || point == digits.size() || digits[point] != '.' || decimal_ == ',') return false;
  double real = 0;
  if (const auto [end, error] = std::from_chars(text.begin(), text.end(), real);
      error != std::errc() || end != text.end())
    return false;
  size_t exponent = point + 1;
  while (exponent + 8 <= digits.size() && mark_other_than_digits(digits_at(&digits[exponent])) == 0)
    exponent += 8;
  while (exponent < digits.size() && is_digit(digits[exponent])) ++exponent;
  cell = {.kind = Cell::Kind::real,
          .leading_zero = point > 1 && digits.front() == '0',
          .decimal_point = !decimal_,
          .real = real};
  note_spelling(digits, point, exponent, cell);
  return true;
}

Cell CellReader::read_rare(std::string_view text) const {
  Cell cell;
  if (missing_words_.empty()) return read_long_real(text, cell) ? cell : read_any(text);
  if (!read_short_number(text, cell) && !read_long_real(text, cell)) cell = read_any(text);
  return is_named_missing(text, cell) ? Cell{Cell::Kind::named_missing} : cell;
}

Cell CellReader::read_any(std::string_view text) const {
  if (text.empty() || text == "?")
    return {has_nulls_ && text.data() != nullptr ? Cell::Kind::word : Cell::Kind::blank};
  if (text == "NA") return {Cell::Kind::not_a_number};
  if (is_surely_word(text)) return {};
  if (!is_digit(text.front())) {
    if (const auto truth = parse_boolean(text))
      return {.kind = Cell::Kind::boolean, .integer = *truth ? 1 : 0, .real = *truth ? 1.0 : 0.0};
    if (is_null_word(text)) return {Cell::Kind::null_word};
    if (text.starts_with(unicode_minus))
      return read_any('-' + std::string(text.substr(unicode_minus.size())));
  }
  return decimal_ ? read_settled(text, *decimal_) : read_unsettled(text);
}

Cell CellReader::read_unsettled(std::string_view text) const {
  const bool has_comma = comma_may_be_decimal_ && text.find(',') != std::string_view::npos;
  thread_local std::string plain;
  if (has_comma) std::ranges::replace(plain = text, ',', '.');
  Cell cell = read_plain_number(has_comma ? plain : text);
  if (has_comma) cell.decimal_comma = std::exchange(cell.decimal_point, false);
  if (!has_comma && !cell.is_word()) return cell;
  if (const auto thousands = Thousands::of(text); thousands && !could_be_address(text, *thousands)) {
    cell.grouping = thousands->grouping();
    cell.could_be_thousands = cell.grouping == 0 && thousands->mark == ",";
  }
  return cell;
}

Cell CellReader::read_settled(std::string_view text, char decimal) const {
  thread_local std::string plain;
  plain = text;
  const auto thousands = Thousands::of(text);
  const bool is_grouped = thousands && thousands->mark.front() != decimal &&
                          !(decimal_is_inferred_ && could_be_address(text, *thousands));
  if (is_grouped) boost::erase_all(plain, thousands->mark);
  if (plain.find(decimal == ',' ? '.' : ',') != std::string::npos) return {};
  std::ranges::replace(plain, decimal, '.');
  Cell cell = read_plain_number(plain);
  cell.decimal_point = false;
  if (!is_grouped) return cell;
  cell.is_odd_integer = cell.kind == Cell::Kind::integer;
  cell.is_grouped = decimal_is_inferred_ || (thousands->mark != "." && thousands->mark != ",");
  cell.is_spaced_integer = thousands->mark == " " && thousands->decimal == 0;
  return cell;
}

}  // namespace rankwise::io
