// The values that make the percentile of a day of the year, and the thresholds that come of those.
#pragma once

#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise::climate {

/// Row i of `gathered` gets the elements of all columns in row `rows[i]`.
void gather_rows(Stream& stream, const Columns& values, Span<const int64_t> rows, const Block& gathered);

/// Where the threshold of a day of the year lies among the percentiles of the pools. Days count from 0.
struct Stretch {
  int64_t pool = 0;
  double weight = 0;  ///< Of the next pool.

  /// A year of 366 days has the pools of 365 spread over it.
  static constexpr Stretch of(int64_t day, int64_t days) {
    return days == 366 ? Stretch{day * 364 / 365, static_cast<double>(day * 364 % 365) / 365} : Stretch{day};
  }

  constexpr int64_t next() const { return weight == 0 ? pool : pool + 1; }

  constexpr double between(double first, double second) const {
    constexpr double most = std::numeric_limits<double>::max();
    if (weight == 0 || first == second) return first;
    const double rise = second - first;
    return rise >= -most && rise <= most ? first + rise * weight : first * (1 - weight) + second * weight;
  }
};

/// From [pool][column] to [day of the year][column].
void stretch_thresholds(Stream& stream, Matrix<double> percentiles, Matrix<double> thresholds);

}  // namespace rankwise::climate
