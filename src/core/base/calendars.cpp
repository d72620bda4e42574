#include "src/core/base/calendars.hpp"

#include <fmt/format.h>

namespace rankwise {
namespace {

bool skips_year_zero(Calendar calendar) {
  return calendar == Calendar::standard || calendar == Calendar::julian;
}

/// With a year 0, and not for the standard calendar.
int64_t count_days(Calendar calendar, Date date) {
  if (calendar == Calendar::days_360) return 360 * date.year + 30 * (date.month - 1) + date.day - 1;
  // A year that starts in March has its leap day last.
  const int64_t year = date.year - (date.month < 3 ? 1 : 0);
  const int64_t days = 365 * year + (153 * ((date.month + 9) % 12) + 2) / 5 + date.day - 1;
  switch (calendar) {
    case Calendar::noleap: return days;
    case Calendar::all_leap: return days + year;
    case Calendar::julian: return days + floor_div(year, 4) + 1'721'118;
    default: return days + floor_div(year, 4) - floor_div(year, 100) + floor_div(year, 400) + 1'721'120;
  }
}

}  // namespace

int64_t day_number(Calendar calendar, Date date) {
  if (skips_year_zero(calendar) && date.year < 0) ++date.year;
  if (calendar != Calendar::standard) return count_days(calendar, date);
  const int64_t gregorian = count_days(Calendar::proleptic_gregorian, date);
  return gregorian >= first_gregorian_day ? gregorian : count_days(Calendar::julian, date);
}

Date date_of(Calendar calendar, int64_t day_number) {
  const Calendar plain = calendar != Calendar::standard      ? calendar
                         : day_number >= first_gregorian_day ? Calendar::proleptic_gregorian
                                                             : Calendar::julian;
  const int64_t start = count_days(plain, {0});
  Date date{floor_div(400 * (day_number - start), count_days(plain, {400}) - start) + 1, 1, 1};
  while (count_days(plain, date) > day_number) --date.year;
  for (date.month = 12; count_days(plain, date) > day_number;) --date.month;
  date.day += day_number - count_days(plain, date);
  if (skips_year_zero(calendar) && date.year < 1) --date.year;
  return date;
}

int64_t day_up_to(Calendar calendar, Date date) {
  while (date.day > 1 && date_of(calendar, day_number(calendar, date)) != date) --date.day;
  return day_number(calendar, date);
}

int64_t day_from(Calendar calendar, Date date) {
  const int64_t day = day_up_to(calendar, date);
  return date_of(calendar, day) < date ? day + 1 : day;
}

CalendarFields fields_of(Calendar calendar, int64_t day, int64_t hour) {
  const Date date = date_of(calendar, day);
  return {date.year,
          date.month,
          date.day,
          hour,
          day - day_number(calendar, {date.year}) + 1,
          day - 7 * floor_div(day, 7)};
}

std::string describe(Date date) {
  return fmt::format("{}{:04}-{:02}-{:02}", date.year < 0 ? "-" : "", std::abs(date.year), date.month,
                     date.day);
}

}  // namespace rankwise
