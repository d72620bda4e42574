// Times as the CF conventions count them: a unit since a date, in one of their calendars.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "src/core/base/calendars.hpp"

namespace rankwise::io {

/// Under any of its names. An empty one means the standard calendar.
std::optional<Calendar> calendar_named(const std::string& name);

/// Nanoseconds since the start of day 0.
using Instant = __int128;
inline constexpr int64_t nanoseconds_per_second = 1'000'000'000;

/// Such as "2001-02-03 04:05:06". Midnight has only its date, and a fraction is written if there is one.
std::string describe(Calendar calendar, Instant instant);

/// Whether both calendars give all instants from `earliest` on the same dates.
bool agree_from(Calendar a, Calendar b, Instant earliest);

struct TimeUnits {
  Calendar calendar = Calendar::standard;
  int64_t step = 0;  ///< In nanoseconds.
  Instant origin = 0;
  std::string step_name;
  std::string origin_text;

  /// Such as "days since 1850-1-1 00:00 +01:00". None for an unknown calendar, a date that it lacks, or
  /// months and years where those differ in length.
  static std::optional<TimeUnits> parse(const std::string& units, const std::string& calendar);

  std::string text() const { return step_name + " since " + origin_text; }
  Instant decode(int64_t count) const { return origin + Instant{count} * step; }
  /// To the microsecond, unless the step is finer. None for a count that is not finite, or past 2^63.
  std::optional<Instant> decode(double count) const;
  double encode(Instant instant) const;
};

}  // namespace rankwise::io
