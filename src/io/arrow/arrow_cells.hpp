// The cells of Arrow's arrays as numbers, times and text.
#pragma once

#include <arrow/array.h>

#include <functional>

#include "rankwise/types.hpp"
#include "src/io/text/cells.hpp"

namespace rankwise::io {

/// What a column of some type is to a table. Those before `text` are numbers.
enum class ArrowKind { nulls, integers, large_integers, floats, doubles, booleans, text, times, unread };

ArrowKind kind_of_type(const arrow::DataType& type);

/// Missing among numbers of T, which is int64, uint64, float or double.
template <class T>
constexpr T arrow_gap() {
  using Limits = std::numeric_limits<T>;
  return Limits::has_quiet_NaN ? Limits::quiet_NaN() : Limits::is_signed ? Limits::min() : Limits::max();
}

/// What reading numbers has met.
struct NumberFindings {
  bool has_gap = false;
  bool has_marker = false;   ///< A value that is `arrow_gap`.
  bool has_rounded = false;  ///< An integer that T does not hold.
};

class ArrowCells {
 public:
  /// `column` is for messages. `missing` is what `--missing` lists.
  ArrowCells(std::string column, const std::vector<std::string>& missing);

  /// Fills every `stride`-th element from `to` on.
  template <class T>
  void numbers(const arrow::Array& array, T* to, int64_t stride, NumberFindings& found) const;

  /// The same with seconds since 1970, on the clock of the column's zone.
  void seconds(const arrow::Array& array, int64_t* to) const;

  /// A null has no address.
  using VisitText = std::function<void(std::span<const std::string_view>)>;
  /// Spells the cells, and gives them in order, some at a time. They are not checked.
  void texts(const arrow::Array& array, const VisitText& visit) const;
  /// Refuses one that is not UTF-8.
  void require_text(std::string_view text) const;

 private:
  std::vector<std::string> spell(const arrow::Array& array) const;
  std::vector<std::string> spell_times(const arrow::Array& array) const;

  std::string column_;
  std::vector<long double> missing_numbers_;
};

/// Calls `visit(row, index)`, with -1 for a null.
template <class Visit>
void for_each_index_of(const arrow::DictionaryArray& array, const Visit& visit) {
  const bool has_nulls = array.indices()->null_count() > 0;
  const int32_t* const narrow = array.indices()->type_id() == arrow::Type::INT32
                                    ? array.indices()->data()->GetValues<int32_t>(1)
                                    : nullptr;
  for (int64_t row = 0; row < array.length(); ++row)
    visit(row, has_nulls && array.indices()->IsNull(row) ? -1
               : narrow != nullptr                       ? narrow[row]
                                                         : array.GetValueIndex(row));
}

}  // namespace rankwise::io
