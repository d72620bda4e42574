// What the cells of a text table hold, and so what a column is.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "src/io/source.hpp"

namespace rankwise::io {

struct Cell {
  enum class Kind {
    blank,          ///< Empty or "?": missing in any column.
    not_a_number,   ///< "NA" or "NaN": missing among numbers, and a word among words.
    named_missing,  ///< Listed by --missing.
    integer,
    real,
    word
  };

  Kind kind = Kind::word;
  int64_t integer = 0;
  double real = 0;  ///< Set for integers too.
  bool leading_zero = false;
  bool decimal_comma = false;
  bool decimal_point = false;
  bool could_be_thousands = false;  ///< Such as "1,234".

  bool is_number() const { return kind == Kind::integer || kind == Kind::real; }
  bool is_word() const { return kind == Kind::word; }
  bool is_missing_text() const { return kind == Kind::blank || kind == Kind::named_missing; }
};

class CellReader {
 public:
  /// Between semicolons or tabs, a comma may be a decimal mark without `--decimal` saying so.
  CellReader(const ReadOptions& options, char delimiter);

  Cell read(std::string_view text) const;

 private:
  Cell read_number(std::string_view text) const;

  std::optional<char> decimal_;
  bool comma_may_be_decimal_;
  std::vector<std::string> missing_words_;
  std::vector<Cell> missing_numbers_;
};

/// The first cell of some kind in a column, and how many there are.
struct Sighting {
  int64_t count = 0;
  int64_t line = 0;
  std::string text;

  explicit operator bool() const { return count > 0; }

  void add(int64_t at_line, std::string_view cell, int64_t times = 1) {
    if (count == 0 || at_line < line) {
      line = at_line;
      text = cell;
    }
    count += times;
  }

  void merge(const Sighting& other) {
    if (other) add(other.line, other.text, other.count);
  }
};

struct ColumnProfile {
  int64_t numbers = 0;
  int64_t filled = 0;
  bool all_integers = true;
  bool all_whole = true;  ///< Also true of "3.0" and "3e0".
  bool leading_zeros = false;
  bool is_declared_text = false;
  Sighting words;
  Sighting not_a_number;
  Sighting decimal_points;
  Sighting decimal_commas;
  int64_t could_be_thousands = 0;

  void add(const Cell& cell, int64_t line, std::string_view text);

  /// Numbers, perhaps with stray words in under a tenth of the cells.
  bool holds_numbers() const { return numbers > 0 && 10 * words.count < numbers + words.count; }
};

}  // namespace rankwise::io
