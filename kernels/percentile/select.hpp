// Order statistics of columns that lie whole in a rank's memory.
#pragma once

#include "kernels/percentile/methods.hpp"
#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::percentile {

/// Which places in the sorted order of a column are wanted. They may depend on its number of valid values.
struct Targets {
  enum class Kind {
    percentiles,  ///< Two for each quantile: the ends of its `Position`.
    quantiles,    ///< One for each, roughly.
    brackets,     ///< The column is a sample. Two for each quantile, between which the whole column's lies.
    places,       ///< Given outright.
    around,  ///< A run of places with the two ends of one quantile's `Position` in its middle. Not for long
             ///< columns.
  };

  /// A bracket misses about once in two million times, and then costs a further pass.
  static constexpr double bracket_deviations = 5;
  static constexpr double bracket_margin = 10;

  Kind kind = Kind::percentiles;
  int64_t count = 0;                ///< For each column.
  const double* numbers = nullptr;  ///< The quantiles or places, in device memory.
  int64_t numbers_per_column = 0;   ///< 0 if all columns share them.
  Method method = Method::linear;

  RANKWISE_PORTABLE static double bracket_reach(double quantile, double samples) {
    return bracket_deviations * sqrt(samples * quantile * (1 - quantile)) + bracket_margin;
  }

  /// It may lie outside the valid values.
  RANKWISE_PORTABLE int64_t place(int64_t column, int64_t target, int64_t valid) const {
    if (kind == Kind::around) return position_of(method, numbers[0], valid).below + target - (count / 2 - 1);
    const bool in_pairs = kind == Kind::percentiles || kind == Kind::brackets;
    const double number = numbers[column * numbers_per_column + (in_pairs ? target / 2 : target)];
    const auto size = static_cast<double>(valid);
    if (kind == Kind::percentiles) {
      const Position position = position_of(method, number, valid);
      return target % 2 == 0 ? position.below : position.above;
    }
    if (kind == Kind::brackets) {
      return static_cast<int64_t>(
          floor(number * size + (target % 2 == 0 ? -1 : 1) * bracket_reach(number, size)));
    }
    return static_cast<int64_t>(kind == Kind::places ? number : number * size);
  }
};

/// What is found of some columns. A place before the first value gets key 0, and one past the last the last
/// key.
struct Selection {
  Matrix<uint64_t> keys;  ///< [column][target].
  Span<int64_t> valid;

  Selection slice(Range columns) const { return {keys.slice(columns), valid.slice(columns)}; }
};

/// Longer columns are first narrowed down by `classify`.
inline constexpr int64_t longest_column = 1 << 18;
/// Up to this length a warp sorts a column.
inline constexpr int64_t longest_short_column = 512;

/// Whether `select` reads these columns at full speed although they are interleaved.
bool reads_interleaved(const Stream& stream, const Columns& columns, int64_t targets);

/// `first_column` is the number by which `targets` knows the first of `columns`.
void select(Stream& stream, const Columns& columns, const Targets& targets, int64_t first_column,
            const Selection& found);

namespace gpu {
decltype(percentile::reads_interleaved) reads_interleaved;
decltype(percentile::select) select;
}  // namespace gpu

}  // namespace rankwise::percentile
