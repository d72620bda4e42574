// Dates and times in text, as seconds since the start of 1970 on the clock by which they are written.
#pragma once

#include <string_view>

#include "kernels/runtime/range.hpp"
#include "src/io/coordinates/cf_time.hpp"

namespace rankwise::io {

/// Each gives none for text of another form, and for a date that does not exist.
///
/// ISO 8601, from a month down to fractions of a second. An offset is passed over.
std::optional<int64_t> iso_seconds(std::string_view text);
/// Such as "13.03.2020 23:30" or "3/13/2020 11:30 PM".
std::optional<int64_t> year_last_seconds(std::string_view text, bool is_day_first);
/// As strptime reads it.
std::optional<int64_t> formatted_seconds(std::string_view text, const std::string& format);

/// All seconds of a year, month or day in ISO 8601, or the one of a time of day.
std::optional<Range> seconds_of_period(std::string_view text, Calendar calendar);

}  // namespace rankwise::io
