// What the cells of a table's column hold, and so what the column is.
#pragma once

#include <bit>
#include "src/io/text/cells.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/strings.hpp"

namespace rankwise::io {

/// Ranks can send it as it is.
struct ColumnProfile {
  int64_t numbers = 0;
  int64_t booleans = 0;
  int64_t missing_texts = 0;
  int64_t empty = 0;
  int64_t spaced_integers = 0;
  /// Such as "1.234" and "1,234", whose mark could be either kind.
  int64_t doubtful_points = 0;
  int64_t doubtful_commas = 0;
  uint32_t places = 0;    ///< As `Cell` has them, for all cells together.
  uint8_t groupings = 0;  ///< Likewise.
  bool all_integers = true;
  bool all_whole = true;  ///< Also true of "3.0" and "3e0".
  bool leading_zeros = false;
  bool odd_integers = false;  ///< Whose values do not tell how they were spelt.
  bool has_padded_reals = false;
  bool has_grouped = false;
  bool has_null_words = false;
  bool is_quoted = false;
  bool is_declared_text = false;    ///< By the file, or by `--text`.
  bool is_named_text = false;       ///< By `--text`.
  bool is_named_numbers = false;    ///< By `--numbers`.
  bool has_lowest_integer = false;  ///< Which also marks missing ones.
  bool repeats_first = false;       ///< Whether the table's first record has a cell that comes again here.
  Occurrences decimal_points;
  Occurrences decimal_commas;
  Occurrences words;
  Occurrences not_a_number;      ///< Null words too.
  Occurrences long_integers;     ///< Those that float64 may round.
  Occurrences rounded_integers;  ///< Those that it does round.

  [[gnu::always_inline]] void add(const Cell& cell, int64_t line, std::string_view text) {
    if (cell.kind == Cell::Kind::word) {
      groupings |= cell.grouping;
      if (cell.could_be_thousands) ++doubtful_commas;
      return words.add(line, text);
    }
    if (!cell.is_number()) return add_other(cell.kind, line, text);
    ++numbers;
    if (cell.leading_zero) leading_zeros = odd_integers = true;
    if (cell.is_odd_integer) odd_integers = true;
    if (cell.is_grouped) has_grouped = true;
    if (cell.is_spaced_integer) ++spaced_integers;
    if (cell.may_be_rounded() || cell.is_long_whole) add_long(cell.integer, cell.has_lost_digits, line, text);
    if (cell.kind == Cell::Kind::integer) return;
    all_integers = false;
    all_whole = all_whole && is_exact_integer(cell.real);
    places |= cell.places;
    has_padded_reals |= cell.is_padded;
    if (cell.decimal_point) decimal_points.add(line, text);
    if (cell.decimal_comma) decimal_commas.add(line, text);
    if (cell.could_be_thousands) ++(cell.decimal_comma ? doubtful_commas : doubtful_points);
  }
  void merge(const ColumnProfile& other, int64_t lines_before = 0);

  int64_t values() const { return numbers + booleans; }
  /// Numbers, perhaps with stray words in under a tenth of the cells.
  bool holds_numbers() const { return numbers > 0 && 10 * words.count < numbers + words.count; }
  bool holds_booleans() const { return booleans > 0 && 10 * words.count < booleans + words.count; }
  /// Whether it counts as text unless it is selected as values.
  bool is_text() const {
    return !is_named_numbers &&
           ((words && !holds_numbers()) || leading_zeros || is_declared_text ||
            (has_null_words && values() == 0) || (numbers > 0 && spaced_integers == numbers));
  }
  /// Whether it is text as a key, since numbers would lose what tells its cells apart.
  bool needs_text() const {
    return !is_named_numbers &&
           (words || booleans > 0 || has_grouped || is_text() || (long_integers && !all_integers));
  }
  /// If not, cells that are spelt differently are different numbers, or whole ones such as 1 and 1.0.
  bool may_merge_spellings() const { return has_padded_reals && !std::has_single_bit(places); }
  /// Whether its first word is like "1.234,5".
  bool has_number_with_marks() const;
  /// Whether it has such a word, or any word among more numbers.
  bool may_be_meant_as_numbers() const {
    return words && !is_declared_text && (words.count < values() || has_number_with_marks());
  }

 private:
  void add_other(Cell::Kind kind, int64_t line, std::string_view text);
  void add_long(int64_t integer, bool has_lost_digits, int64_t line, std::string_view text);
};

}  // namespace rankwise::io
