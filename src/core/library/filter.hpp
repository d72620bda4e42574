// A caller's conditions, applied to the input.
#pragma once

#include "rankwise/options.hpp"
#include "src/core/library/input_array.hpp"

namespace rankwise {

/// For the request of a call.
std::string describe(const Filter& filter);

/// Collective. Makes missing the values that fail one of `conditions`. Integers that had no marker become
/// 64-bit ones that have, even without conditions.
void mask_values(Session& session, InputArray& values, const std::vector<Condition>& conditions);

/// Collective. A key for each row of `values`: 0, or missing if the row fails one of `conditions`.
InputArray passing_rows(Session& session, const InputArray& values, const std::vector<Condition>& conditions);

/// Collective. All that the filter says, for a job without keys, in which a row that is left out is missing.
void mask_filtered(Session& session, InputArray& values, const Filter& filter);

/// Refuses what cannot be times.
void require_ticks(const Array::Description& times, int64_t ticks_per_day);
/// Collective. Replaces times by a part of their dates.
void take_calendar_part(Session& session, InputArray& times, CalendarKey key);

}  // namespace rankwise
