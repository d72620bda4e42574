// What a cell of a text table holds.
#pragma once

#include <array>
#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/io/source.hpp"
#include "src/io/text/eight_letters.hpp"

namespace rankwise::io {

struct Cell {
  enum class Kind : uint8_t {
    blank,          ///< Empty or "?": missing in any column.
    not_a_number,   ///< "NA" or "NaN": missing among numbers, and a word among words.
    named_missing,  ///< Listed by --missing.
    word,
    integer,
    real
  };

  Kind kind = Kind::word;
  bool leading_zero = false;
  bool decimal_comma = false;
  bool decimal_point = false;
  bool could_be_thousands = false;  ///< Such as "1,234" or "1.234", where a comma may be the decimal mark.
  bool is_odd_integer = false;      ///< Spelt with more than it needs, such as "+1", "-0" or "1,000".
  bool is_past_int64 = false;       ///< A real that is written as an integer.
  int64_t integer = 0;
  double real = 0;  ///< Set for integers too.

  bool is_number() const { return kind >= Kind::integer; }
  /// Whether `real` may differ from `integer`.
  bool may_be_rounded() const { return kind == Kind::integer && std::fabs(real) >= 0x1p53; }
  bool is_word() const { return kind == Kind::word; }
  bool is_missing_text() const { return kind == Kind::blank || kind == Kind::named_missing; }
};

class CellReader {
 public:
  /// Between semicolons or tabs, a comma may be a decimal mark without `--decimal` saying so.
  CellReader(const ReadOptions& options, char delimiter);

  /// Returns `use(cell)`, which is compiled apart for common numbers, so that those stay in registers.
  template <class Use>
  [[gnu::always_inline]] auto read(std::string_view text, const Use& use) const {
    if (Cell cell; missing_words_.empty() && read_short_number(text, cell)) return use(cell);
    if (Cell cell; missing_words_.empty() && read_long_integer(text, cell)) return use(cell);
    if (missing_words_.empty() && is_surely_word(text)) return use(Cell{});
    return use(read_rare(text));
  }

  Cell read(std::string_view text) const {
    return read(text, [](const Cell& cell) { return cell; });
  }

  /// If not, a plain integer is just that.
  bool names_missing() const { return !missing_words_.empty(); }
  std::optional<char> decimal() const { return decimal_; }

 private:
  /// Most cells are a few digits around a decimal mark. If the digits and the power of ten are both exact in
  /// float64, their quotient is correctly rounded.
  [[gnu::always_inline]] bool read_short_number(std::string_view text, Cell& cell) const {
    static constexpr double powers_of_ten[] = {1e0, 1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,
                                               1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17};
    if (text.empty() || text.size() > std::size(powers_of_ten)) return false;
    const int64_t sign_length = text.front() == '-';  // Signs come at random, and must not be branches.
    const int64_t sign = 1 - 2 * sign_length;
    const char* const first = text.begin() + sign_length;
    const char* at = first;
    int64_t digits = 0;
    const auto take_digits = [&] {
      for (; at != text.end() && static_cast<uint8_t>(*at - '0') < 10; ++at)
        digits = 10 * digits + (*at - '0');
    };
    take_digits();
    const char* const mark = at;
    if (mark == first) return false;
    cell.leading_zero = mark - first > 1 && *first == '0';
    if (mark == text.end()) {
      cell.kind = Cell::Kind::integer;
      cell.integer = sign * digits;
      cell.real = static_cast<double>(cell.integer);
      return digits >= sign_length;  // Not "-0".
    }

    if (*mark != decimal_.value_or('.') && (*mark != ',' || !comma_may_be_decimal_)) return false;
    ++at;
    take_digits();
    if (at != text.end() || digits > int64_t{1} << 53) return false;
    const int64_t places = at - mark - 1;
    cell.kind = Cell::Kind::real;
    cell.real = static_cast<double>(digits) / powers_of_ten[places] * static_cast<double>(sign);
    cell.decimal_point = !decimal_ && *mark == '.';
    cell.decimal_comma = !decimal_ && *mark == ',';
    cell.could_be_thousands = comma_may_be_decimal_ && places == 3 && mark - first <= 3 && *first != '0';
    return true;
  }

  /// Ids and times in nanoseconds have 19 digits.
  static bool read_long_integer(std::string_view text, Cell& cell) {
    if (text.size() != 19 || text.front() == '0') return false;
    const std::array parts{digits_at(&text[0]) << 40, digits_at(&text[3]), digits_at(&text[11])};
    uint64_t integer = 0;
    for (const uint64_t digits : parts) {
      if (mark_other_than_digits(digits) != 0) return false;
      integer = integer * 100'000'000 + value_of_digits(digits);
    }
    cell.kind = Cell::Kind::integer;
    cell.integer = static_cast<int64_t>(integer);
    cell.real = static_cast<double>(cell.integer);
    return cell.integer > 0;
  }

  /// Numbers start with a sign, a mark or a digit, but for "inf" and "nan".
  static bool is_surely_word(std::string_view text) {
    if (text.empty() || text == "?") return false;
    const int letter = text.front() | 0x20;
    return (text.front() < '+' || text.front() > '9') && letter != 'i' && letter != 'n';
  }

  Cell read_rare(std::string_view text) const;
  Cell read_any(std::string_view text) const;
  bool is_named_missing(std::string_view text, const Cell& cell) const;

  std::optional<char> decimal_;
  bool comma_may_be_decimal_;
  std::vector<std::string> missing_words_;
  std::vector<Cell> missing_numbers_;
};

}  // namespace rankwise::io
