#include "src/io/tables/column_profile.hpp"

#include "kernels/primitives/missing.hpp"
#include "src/core/base/widening.hpp"

namespace rankwise::io {

void ColumnProfile::add_other(Cell::Kind kind, int64_t line, std::string_view text) {
  if (kind == Cell::Kind::boolean) {
    ++booleans;
  } else if (kind == Cell::Kind::not_a_number || kind == Cell::Kind::null_word) {
    not_a_number.add(line, text);
    if (kind == Cell::Kind::null_word) has_null_words = true;
  } else {
    ++missing_texts;
    if (text.empty()) ++empty;
  }
}

void ColumnProfile::add_long(int64_t integer, bool has_lost_digits, int64_t line, std::string_view text) {
  long_integers.add(line, text);
  if (has_lost_digits || !fits_float64(integer)) rounded_integers.add(line, text);
  if (is_missing(integer)) has_lowest_integer = true;
}

void ColumnProfile::merge(const ColumnProfile& other, int64_t lines_before) {
  using Profile = ColumnProfile;
  for (const auto count : {&Profile::numbers, &Profile::booleans, &Profile::missing_texts, &Profile::empty,
                           &Profile::spaced_integers, &Profile::doubtful_points, &Profile::doubtful_commas})
    this->*count += other.*count;
  places |= other.places;
  groupings |= other.groupings;
  all_integers = all_integers && other.all_integers;
  all_whole = all_whole && other.all_whole;
  for (const auto flag : {&Profile::leading_zeros, &Profile::odd_integers, &Profile::has_padded_reals,
                          &Profile::has_grouped, &Profile::has_null_words, &Profile::is_quoted,
                          &Profile::is_declared_text, &Profile::has_lowest_integer, &Profile::repeats_first})
    this->*flag = this->*flag || other.*flag;
  for (const auto kind : {&Profile::decimal_points, &Profile::decimal_commas, &Profile::words,
                          &Profile::not_a_number, &Profile::long_integers, &Profile::rounded_integers})
    (this->*kind).merge(other.*kind, lines_before);
}

bool ColumnProfile::has_number_with_marks() const {
  const Cell cell = CellReader({}, ';').read(words.text());
  return cell.is_number() || cell.grouping != 0;
}

}  // namespace rankwise::io
