// What the cells of a table's column hold, and so what the column is.
#pragma once

#include "src/io/numbers.hpp"
#include "src/io/strings.hpp"
#include "src/io/text/cells.hpp"

namespace rankwise::io {

/// Ranks can send it as it is.
struct ColumnProfile {
  int64_t numbers = 0;
  int64_t missing_texts = 0;
  int64_t empty = 0;
  int64_t could_be_thousands = 0;
  bool all_integers = true;
  bool all_whole = true;  ///< Also true of "3.0" and "3e0".
  bool leading_zeros = false;
  bool odd_integers = false;  ///< Whose values do not tell how they were spelt.
  bool is_declared_text = false;
  bool has_lowest_integer = false;  ///< Which also marks missing ones.
  bool repeats_first = false;       ///< Whether the table's first record has a cell that comes again here.
  Sighting decimal_points;
  Sighting decimal_commas;
  Sighting words;
  Sighting not_a_number;
  Sighting long_integers;  ///< Those that float64 may round.

  [[gnu::always_inline]] void add(const Cell& cell, int64_t line, std::string_view text) {
    if (!cell.is_number()) return add_other(cell.kind, line, text);
    ++numbers;
    if (cell.leading_zero) leading_zeros = odd_integers = true;
    if (cell.is_odd_integer) odd_integers = true;
    if (cell.may_be_rounded() || cell.is_past_int64) add_long(cell.integer, line, text);
    if (cell.kind == Cell::Kind::integer) return;
    all_integers = false;
    all_whole = all_whole && is_exact_integer(cell.real);
    if (cell.decimal_point) decimal_points.add(line, text);
    if (cell.decimal_comma) decimal_commas.add(line, text);
    if (cell.could_be_thousands) ++could_be_thousands;
  }

  void merge(const ColumnProfile& other, int64_t lines_before = 0);

  /// Numbers, perhaps with stray words in under a tenth of the cells.
  bool holds_numbers() const { return numbers > 0 && 10 * words.count < numbers + words.count; }
  /// Whether it counts as text unless it is selected as values.
  bool is_text() const { return (words && !holds_numbers()) || leading_zeros || is_declared_text; }
  /// Whether numbers would lose what tells its cells apart.
  bool needs_text() const { return words || is_text() || (long_integers && !all_integers); }
  /// Whether it has a word such as "1.234,5", or any word among more numbers.
  bool may_be_meant_as_numbers() const;

 private:
  void add_other(Cell::Kind kind, int64_t line, std::string_view text);
  void add_long(int64_t integer, int64_t line, std::string_view text);
};

}  // namespace rankwise::io
