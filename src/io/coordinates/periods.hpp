// The steps of an array that lie in a period.
#pragma once

#include "src/io/coordinates/coordinates.hpp"

namespace rankwise::io {

/// A:B, each a year, month or day or nothing, or one of those alone. None for other text, or if B ends before
/// A.
std::optional<Period> parse_period(const std::string& text);

Date date_at(Calendar calendar, Instant instant);

/// The axis whose coordinate has dates, if there is one.
std::optional<int64_t> axis_of_dates(const Array::Description& array);

/// Only those steps. Refuses an array without dates, and one that has no such step or others between them.
ArrayPointer within_period(ArrayPointer array, const Period& period);

}  // namespace rankwise::io
