// Percentiles for each day of the year, and the days that pass them.
//
//   auto hot = exceed(context, tasmax, {seconds}, {.percent = 90, .base = {Date{1981}, Date{2010, 12, 31}}});
#pragma once

#include "rankwise/percentile.hpp"

namespace rankwise {

/// When each row was. Rows may come in any order, and one without a time is left out.
struct RowTimes {
  Input ticks;  ///< int64, from the start of 1970 in the calendar.
  int64_t ticks_per_day = 86'400;
  Calendar calendar = Calendar::proleptic_gregorian;
};

/// Collective. The groups are the days of the year. Each day also brings the rows of the (`window` - 1) / 2
/// days on either side.
RANKWISE_API PercentileResult percentiles_by_day(Context& context, const Input& values, const RowTimes& times,
                                                 int64_t window, const PercentileOptions& options,
                                                 Sink* sink = nullptr);

/// Whole on every rank, and where the values lie.
struct ExceedResult {
  std::vector<Tensor> keys;  ///< int64 [group], for each of `by`. A sink gets them first: "key_0" and so on.
  Tensor days;               ///< float64 [group][columns]. NaN for a column without thresholds.
  Tensor count;              ///< int64 [group][columns]: the days that have a value and a threshold.
  Tensor threshold;          ///< float64 [day of the year][columns].
};

/// Collective. Counts the days that pass the percentile of their day of the year. There is a row for each
/// day.
RANKWISE_API ExceedResult exceed(Context& context, const Input& values, const RowTimes& times,
                                 const ExceedOptions& options, Sink* sink = nullptr);

}  // namespace rankwise
