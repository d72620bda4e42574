#include "src/io/tables/column_profile.hpp"

#include "kernels/primitives/missing.hpp"

namespace rankwise::io {

void ColumnProfile::add_other(Cell::Kind kind, int64_t line, std::string_view text) {
  if (kind == Cell::Kind::word) return words.add(line, text);
  if (kind == Cell::Kind::not_a_number) return not_a_number.add(line, text);
  ++missing_texts;
  if (text.empty()) ++empty;
}

void ColumnProfile::add_long(int64_t integer, int64_t line, std::string_view text) {
  long_integers.add(line, text);
  if (is_missing(integer)) has_lowest_integer = true;
}

void ColumnProfile::merge(const ColumnProfile& other, int64_t lines_before) {
  numbers += other.numbers;
  missing_texts += other.missing_texts;
  empty += other.empty;
  could_be_thousands += other.could_be_thousands;
  all_integers = all_integers && other.all_integers;
  all_whole = all_whole && other.all_whole;
  for (const auto flag :
       {&ColumnProfile::leading_zeros, &ColumnProfile::odd_integers, &ColumnProfile::is_declared_text,
        &ColumnProfile::has_lowest_integer, &ColumnProfile::repeats_first})
    this->*flag = this->*flag || other.*flag;
  for (const auto kind : {&ColumnProfile::decimal_points, &ColumnProfile::decimal_commas,
                          &ColumnProfile::words, &ColumnProfile::not_a_number, &ColumnProfile::long_integers})
    (this->*kind).merge(other.*kind, lines_before);
}

bool ColumnProfile::may_be_meant_as_numbers() const {
  const std::string_view word = words.text();
  return words && !is_declared_text &&
         (words.count < numbers || (word.find(',') != std::string::npos &&
                                    word.find_first_not_of("0123456789.,+- ") == std::string::npos));
}

}  // namespace rankwise::io
