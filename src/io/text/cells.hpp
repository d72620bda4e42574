// What a cell of a text table holds.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "src/io/sources/source.hpp"
#include "src/io/text/eight_letters.hpp"

namespace rankwise::io {

struct Cell {
  enum class Kind : uint8_t {
    blank,          ///< Empty or "?": missing in any column.
    not_a_number,   ///< "NA" or "NaN": missing among numbers, and a word among words.
    null_word,      ///< Such as "NULL" or "#N/A". The same, but a column of these alone is text.
    named_missing,  ///< Listed by --missing.
    word,
    boolean,  ///< 1 or 0 as a value, and text as a key.
    integer,
    real
  };
  /// What a word with thousands marks tells of the decimal mark. It is a number once that is settled.
  enum Grouping : uint8_t {
    shows_point = 1,    ///< 1,200.50
    shows_comma = 2,    ///< 1.200,50
    implies_point = 4,  ///< 2,000,000
    implies_comma = 8,  ///< 2.000.000
    suits_either = 16   ///< 1'200
  };

  Kind kind = Kind::word;
  uint8_t grouping = 0;
  bool leading_zero = false;
  bool decimal_comma = false;
  bool decimal_point = false;
  bool could_be_thousands = false;  ///< Such as "1,234" or "1.234", where a comma may be the decimal mark.
  bool is_odd_integer = false;      ///< Spelt with more than it needs, such as "+1", "-0" or "1,000".
  bool is_grouped = false;          ///< With thousands marks that `--decimal` has not announced.
  bool is_spaced_integer = false;   ///< Such as "555 123 456", which may be a telephone number.
  bool is_long_whole = false;       ///< A real that is written as a whole number from 2^53 on.
  bool has_lost_digits = false;     ///< An integer past int64 that `real` does not equal.
  bool is_padded = false;           ///< A real that has a shorter spelling, as "1.10" has.
  uint32_t places = 0;              ///< Of a real: a bit for its number of decimals.
  int64_t integer = 0;
  double real = 0;  ///< Set for integers and booleans too.

  bool is_number() const { return kind >= Kind::integer; }
  bool has_value() const { return kind >= Kind::boolean; }
  /// Whether `real` may differ from `integer`.
  bool may_be_rounded() const { return kind == Kind::integer && std::fabs(real) >= 0x1p53; }
  bool is_word() const { return kind == Kind::word; }
  /// Whether it could be a name.
  bool is_text() const { return is_word() || kind == Kind::boolean || kind == Kind::null_word; }
  bool is_missing_text() const { return kind == Kind::blank || kind == Kind::named_missing; }
};

/// "True" or "False", in any case.
std::optional<bool> parse_boolean(std::string_view text);
/// Whether one of them comes in two spellings.
bool repeats_a_boolean(std::span<const std::string> texts);

class CellReader {
 public:
  /// Between semicolons, tabs or pipes, a comma may be a decimal mark without `--decimal` saying so.
  CellReader(const ReadOptions& options, char delimiter);

  /// For a file with nulls of its own, which have no address. An empty text and "?" are then words.
  static CellReader of_declared_texts(ReadOptions options) {
    options.decimal.reset();
    CellReader reader(options, ',');
    reader.has_nulls_ = true;
    return reader;
  }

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
    cell.places = uint32_t{1} << places;
    cell.is_padded = (places > 1 ? at[-1] : ' ') == '0';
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

  /// By its first letter and its length.
  static bool is_surely_word(std::string_view text) {
    // For each first letter, a bit for each length that a number, a boolean or a gap can have.
    static constexpr auto lengths = [] {
      std::array<uint16_t, 256> of_letter{};
      for (const uint8_t letter : std::string_view("+,-.0123456789\xE2")) of_letter[letter] = 0xFFFF;
      for (const std::string_view word :
           {"inf", "Inf", "infinity", "Infinity", "true", "True", "false", "False", "?", "#N/A", "\\N",
            "<NA>", "NA", "NaN", "nan", "NULL", "null"})
        of_letter[static_cast<uint8_t>(word.front())] |= 1U << word.size();
      return of_letter;
    }();
    return !text.empty() &&
           (lengths[static_cast<uint8_t>(text.front())] >> std::min<size_t>(text.size(), 15) & 1) == 0 &&
           (text.back() != ')' || (text.front() | 0x20) != 'n');  // as in "nan(ind)"
  }

  Cell read_rare(std::string_view text) const;
  bool read_long_real(std::string_view text, Cell& cell) const;
  Cell read_any(std::string_view text) const;
  Cell read_unsettled(std::string_view text) const;
  Cell read_settled(std::string_view text, char decimal) const;
  bool is_named_missing(std::string_view text, const Cell& cell) const;

  std::optional<char> decimal_;
  bool decimal_is_inferred_;
  bool comma_may_be_decimal_;
  bool has_nulls_ = false;
  std::vector<std::string> missing_words_;
  std::vector<Cell> missing_numbers_;
};

}  // namespace rankwise::io
