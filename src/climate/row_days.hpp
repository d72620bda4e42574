// The days of a call's rows, which every rank holds.
#pragma once

#include "rankwise/climate.hpp"
#include "src/core/base/calendars.hpp"
#include "src/core/library/input_array.hpp"

namespace rankwise::climate {

struct RowDays {
  struct Entry {
    int64_t day;  ///< Its number in the calendar.
    int64_t row;
    int64_t hour;

    auto operator<=>(const Entry&) const = default;  // NOLINT(modernize-use-nullptr)
  };

  Calendar calendar;
  std::vector<Entry> entries = {};  ///< In order. Rows that have no time or fail the filter have none.
  Range covered = {};               ///< From the first day to the last, whatever the filter says.

  /// Collective, once the session has started. It also masks the values. Refuses to return no entry.
  static RowDays open(Session& session, InputArray& values, const RowTimes& times, const Filter& filter);

  Range span() const { return {entries.front().day, entries.back().day + 1}; }
  /// The places of those on some days.
  Range entries_within(Range days) const;
  std::string date(int64_t day) const { return describe(date_of(calendar, day)); }
};

/// Calls `visit(day of the year)` for each of `days` whose window has `day`. Those count from 0.
template <class Visit>
void for_each_pool_of(Calendar calendar, int64_t day, Range days, int64_t window, const Visit& visit) {
  const Range centres = Range{-(window / 2), window / 2 + 1}.shifted(day).within(days);
  for (int64_t centre = centres.begin; centre < centres.end; ++centre)
    visit(fields_of(calendar, centre).day_of_year - 1);
}

}  // namespace rankwise::climate
