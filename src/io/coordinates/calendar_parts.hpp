// The parts of times, as in `--by time.month`.
#pragma once

#include "src/core/base/array.hpp"
#include "src/io/coordinates/cf_time.hpp"

namespace rankwise::io {

/// NAME.PART.
struct PartName {
  std::string name;
  CalendarPart part;

  static std::optional<PartName> parse(const std::string& text);
};

/// None unless the array has the units of CF's times.
std::optional<Calendar> calendar_of(const Array::Description& times);
/// As int64 seconds since the start of 1970 in their calendar. Refuses an array that holds no times.
ArrayPointer decoded_seconds(ArrayPointer times);
/// Of such seconds, on the host. The library finds those of the Gregorian calendar on its device.
ArrayPointer calendar_parts(ArrayPointer seconds, Calendar calendar, CalendarPart part);

/// Empty for a part that is a number.
std::function<std::string(int64_t)> spelling_of(CalendarPart part);
/// The number of a part that is spelt so.
std::optional<long double> part_spelt(CalendarPart part, const std::string& text);

}  // namespace rankwise::io
