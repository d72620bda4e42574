#include "kernels/primitives/calendar.hpp"

#include "kernels/primitives/missing.hpp"
#include "kernels/runtime/loops.hpp"

namespace rankwise {
namespace {

/// A division by a constant is many times as fast, so `usual` may fix the ticks of a day.
template <int64_t usual>
struct FindCalendarPart {
  const int64_t* times;
  KeyFormat format;
  CalendarKey key;
  Span<int64_t> parts;

  RANKWISE_PORTABLE void operator()(int64_t row) const {
    const int64_t ticks = usual != 0 ? usual : key.ticks_per_day;
    const int64_t time = times[row];
    if (format.is_missing(format.key(static_cast<uint64_t>(time)))) {
      parts[row] = missing_value<int64_t>();
    } else if (key.part == CalendarPart::hour) {
      parts[row] = (time % ticks + (time % ticks < 0 ? ticks : 0)) * 24 / ticks;
    } else {
      // Past this, a date would not fit its integer.
      constexpr int64_t most_days = int64_t{1} << 56;
      const int64_t days = floor_div(time, ticks);
      parts[row] = days < -most_days || days > most_days ? missing_value<int64_t>()
                                                         : gregorian_fields(days).part(key.part);
    }
  }
};

}  // namespace

void find_calendar_parts(Stream& stream, const std::byte* times, const KeyFormat& format, CalendarKey key,
                         Span<int64_t> parts) {
  constexpr int64_t seconds = CalendarKey().ticks_per_day;
  const auto* const numbers = reinterpret_cast<const int64_t*>(times);
  if (key.ticks_per_day == seconds)
    return for_each_index(stream, parts.size(), FindCalendarPart<seconds>{numbers, format, key, parts});
  for_each_index(stream, parts.size(), FindCalendarPart<0>{numbers, format, key, parts});
}

}  // namespace rankwise
