#include "src/climate/row_days.hpp"

#include "src/core/library/filter.hpp"

namespace rankwise::climate {
namespace {

/// Collective.
template <class T>
std::vector<T> on_every_rank(Session& session, const InputArray& column) {
  return session.world().all_gather_joined(
      read_values<T>(*column.array, {column.own_rows}, session.threads()));
}

}  // namespace

RowDays RowDays::open(Session& session, InputArray& values, const RowTimes& times, const Filter& filter) {
  constexpr int64_t farthest_day = int64_t{1} << 40;
  const InputArray given = InputArray::of_rows(session, times.ticks, "times");
  given.require_one_for_each_row_of(values);
  require_ticks(given.description(), times.ticks_per_day);
  const std::vector<int64_t> ticks = on_every_rank<int64_t>(session, given);
  const std::vector<uint32_t> fails =
      filter.where.empty() ? std::vector<uint32_t>(ticks.size())
                           : on_every_rank<uint32_t>(session, passing_rows(session, values, filter.where));
  if (!filter.mask.empty()) mask_values(session, values, filter.mask);

  RowDays days{times.calendar};
  const int64_t epoch = day_number(times.calendar, {1970, 1, 1});
  for (int64_t row = 0; row < std::ssize(ticks); ++row) {
    if (given.description().marker == static_cast<uint64_t>(ticks[row])) continue;
    const int64_t day = floor_div(ticks[row], times.ticks_per_day);
    if (day < -farthest_day || day > farthest_day)
      throw bad_input("{}: the time of row {} lies beyond all dates", given.description().label, row);
    days.covered = days.covered.empty() ? Range{0, 1}.shifted(epoch + day)
                                        : Range{std::min(days.covered.begin, epoch + day),
                                                std::max(days.covered.end, epoch + day + 1)};
    if (fails[row] != 0) continue;
    days.entries.push_back(
        {epoch + day, row, (ticks[row] - day * times.ticks_per_day) * 24 / times.ticks_per_day});
  }
  if (days.entries.empty())
    throw bad_input("{}: no row {}", values.description().label,
                    filter.where.empty() ? "has a time" : "has a time and passes the conditions");
  std::ranges::sort(days.entries);
  return days;
}

Range RowDays::entries_within(Range days) const {
  const auto from = [&](int64_t day) {
    return std::ranges::lower_bound(entries, day, {}, &Entry::day) - entries.begin();
  };
  return {from(days.begin), from(days.end)};
}

}  // namespace rankwise::climate
