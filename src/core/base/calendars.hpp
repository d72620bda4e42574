// Dates in the calendars of the CF conventions.
#pragma once

#include <string>

#include "kernels/primitives/calendar.hpp"

namespace rankwise {

/// 15 October 1582, which followed the 4th.
inline constexpr int64_t first_gregorian_day = 2'299'161;

/// In the first three calendars it is the Julian day, and so can be compared between them.
int64_t day_number(Calendar calendar, Date date);
Date date_of(Calendar calendar, int64_t day_number);
/// For a date that may lie past the end of its month: the last day that is not later, and the first that is
/// not earlier.
int64_t day_up_to(Calendar calendar, Date date);
int64_t day_from(Calendar calendar, Date date);

CalendarFields fields_of(Calendar calendar, int64_t day, int64_t hour = 0);

constexpr bool has_weeks(Calendar calendar) { return calendar <= Calendar::julian; }
constexpr int64_t days_of_longest_year(Calendar calendar) {
  return calendar == Calendar::days_360 ? 360 : calendar == Calendar::noleap ? 365 : 366;
}

/// Such as "2001-02-03".
std::string describe(Date date);

}  // namespace rankwise
