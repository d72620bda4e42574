// The parts of dates, as keys.
#pragma once

#include "kernels/primitives/columns.hpp"
#include "kernels/runtime/stream.hpp"

namespace rankwise {

/// In any calendar. All count from 1, but for the hour and the day of the week.
struct CalendarFields {
  int64_t year = 0;
  int64_t month = 0;
  int64_t day = 0;
  int64_t hour = 0;
  int64_t day_of_year = 0;
  int64_t day_of_week = 0;

  constexpr int64_t part(CalendarPart wanted) const {
    switch (wanted) {
      case CalendarPart::year: return year;
      case CalendarPart::month: return month;
      case CalendarPart::day: return day;
      case CalendarPart::hour: return hour;
      case CalendarPart::dayofyear: return day_of_year;
      case CalendarPart::dayofweek: return day_of_week;
      case CalendarPart::date: return 10000 * year + 100 * month + day;
      case CalendarPart::season:
        return 0x3120 >> (month % 12 / 3 * 4) & 3;  // DJF, MAM, JJA, SON by their names
      default: return month == 12 ? year + 1 : year;
    }
  }
};

template <class Integer>
constexpr Integer floor_div(Integer number, int64_t divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

/// In the proleptic Gregorian calendar, of a day that is counted from 1970-01-01.
constexpr CalendarFields gregorian_fields(int64_t days) {
  // Years that start in March have their leap day last, and 400 of them always have as many days.
  constexpr int64_t days_of_cycle = 146097;
  const int64_t since_march_0 = days + 719468;
  const int64_t cycle = floor_div(since_march_0, days_of_cycle);
  const auto in_cycle = static_cast<uint32_t>(since_march_0 - cycle * days_of_cycle);
  const uint32_t years = (in_cycle - in_cycle / 1460 + in_cycle / 36524 - in_cycle / 146096) / 365;
  const uint32_t in_year = in_cycle - (365 * years + years / 4 - years / 100);
  const uint32_t months = (5 * in_year + 2) / 153;
  const bool is_leap = years % 4 == 0 && (years % 100 != 0 || years == 0);
  return {.year = 400 * cycle + years + (months < 10 ? 0 : 1),
          .month = months < 10 ? months + 3 : months - 9,
          .day = in_year - (153 * months + 2) / 5 + 1,
          .day_of_year = months < 10 ? in_year + (is_leap ? 61 : 60) : in_year - 305,
          .day_of_week = (in_cycle + 2) % 7};
}

/// `times` are int64 in that calendar. A missing one gives the lowest int64.
void find_calendar_parts(Stream& stream, const std::byte* times, const KeyFormat& format, CalendarKey key,
                         Span<int64_t> parts);

}  // namespace rankwise
