#include "src/climate/schedule.hpp"

namespace rankwise::climate {
namespace {

void require_daily(const RowDays& rows, const std::string& label) {
  int64_t single_steps = 0;
  for (size_t index = 1; index < rows.entries.size(); ++index) {
    const int64_t day = rows.entries[index].day;
    if (day == rows.entries[index - 1].day)
      throw bad_input("{} has several steps on {}, and days are counted from one daily value each", label,
                      rows.date(day));
    single_steps += day == rows.entries[index - 1].day + 1 ? 1 : 0;
  }
  if (2 * single_steps + 1 < std::ssize(rows.entries))
    throw bad_input("{} is not daily: most of its steps are more than a day apart", label);
}

int32_t date_of_year(Date date) { return static_cast<int32_t>(31 * (date.month - 1) + date.day - 1); }

}  // namespace

Schedule::Schedule(const RowDays& rows, const ExceedOptions& options, const std::string& label)
    : days_of_year(days_of_longest_year(rows.calendar)) {
  require_daily(rows, label);
  find_base(rows, options, label);
  if (options.bootstrap) list_swaps(rows, options.window);
  list_spells(rows, options);
}

void Schedule::find_base(const RowDays& rows, const ExceedOptions& options, const std::string& label) {
  const Range span = rows.covered;
  const auto& [first, last] = options.base;
  base = {first ? day_from(rows.calendar, *first) : span.begin,
          last ? day_up_to(rows.calendar, *last) + 1 : span.end};
  const std::string period =
      fmt::format("the base from {} to {}", rows.date(base.begin), rows.date(base.end - 1));
  if (base.begin >= base.end || base.within(span) != base)
    throw bad_input("{} runs from {} to {}, and does not cover {}", label, rows.date(span.begin),
                    rows.date(span.end - 1), period) |
        Remedy{"base", "change {}"};
  if (rows.entries_within(base).empty()) throw bad_input("{} has no step in {}", label, period);
  if (!options.bootstrap) return;
  const CalendarFields start = fields_of(rows.calendar, base.begin);
  if (start.day_of_year != 1 || fields_of(rows.calendar, base.end).day_of_year != 1 ||
      date_of(rows.calendar, base.end - 1).year == start.year)
    throw bad_input("a bootstrap needs two or more whole years, and not {}", period) |
        Remedy{"base", "change {}"};
  if (base.size() / 360 * (options.window + 1) > percentile::longest_column)
    throw bad_input("{} is too long for a bootstrap", period) | Remedy{"base", "shorten {}"};
}

void Schedule::list_swaps(const RowDays& rows, int64_t window) {
  std::vector<std::vector<int32_t>> lists;
  for (int64_t day = base.begin; day < base.end; ++day) {
    const Date date = date_of(rows.calendar, day);
    const int64_t year = place_of_year_.try_emplace(date.year, place_of_year_.size()).first->second;
    years = year + 1;
    lists.resize(years * pools());
    rows_of_dates.resize(years * dates_of_year, -1);
    if (const Range entry = rows.entries_within({day, day + 1}); !entry.empty())
      rows_of_dates[year * dates_of_year + date_of_year(date)] = rows.entries[entry.begin].row;
    for_each_pool_of(rows.calendar, day, base, window, [&](int64_t pool) {
      if (pool < pools()) lists[year * pools() + pool].push_back(date_of_year(date));
    });
  }
  starts = {0};
  for (const std::vector<int32_t>& list : lists) {
    dates.insert(dates.end(), list.begin(), list.end());
    starts.push_back(std::ssize(dates));
    swapped = std::max(swapped, std::ssize(list));
  }
  if (swapped > most_swapped)
    throw wrong_usage("a bootstrap takes a window of up to {} days", most_swapped - 2) |
        Remedy{"window", "lower {}"};
}

void Schedule::list_spells(const RowDays& rows, const ExceedOptions& options) {
  const int64_t count = std::ssize(rows.entries);
  std::vector<CalendarFields> fields;
  std::vector<std::vector<int64_t>> key_of;
  for (const RowDays::Entry& entry : rows.entries) {
    fields.push_back(fields_of(rows.calendar, entry.day, entry.hour));
    std::vector<int64_t>& key = key_of.emplace_back();
    for (const CalendarPart part : options.by) key.push_back(fields.back().part(part));
  }
  keys = key_of;
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());

  const auto goes_on = [&](int64_t entry) {
    return entry > 0 && entry < count && rows.entries[entry].day == rows.entries[entry - 1].day + 1 &&
           key_of[entry] == key_of[entry - 1];
  };
  for (Range counted; counted.end < count;) {
    counted = {counted.end, counted.end + 1};
    while (goes_on(counted.end) && fields[counted.end].year == fields[counted.begin].year) ++counted.end;
    Range around = counted;
    while (counted.begin - around.begin < options.min_run - 1 && goes_on(around.begin)) --around.begin;
    while (around.end - counted.end < options.min_run - 1 && goes_on(around.end)) ++around.end;

    const auto year = place_of_year_.find(fields[counted.begin].year);
    const int32_t replaced = year == place_of_year_.end() ? -1 : year->second;
    const int64_t shift = std::ssize(days) - around.begin;
    spells.push_back({around.shifted(shift), counted.shifted(shift),
                      std::ranges::lower_bound(keys, key_of[counted.begin]) - keys.begin()});
    for (int64_t entry = around.begin; entry < around.end; ++entry)
      days.push_back(
          {rows.entries[entry].row, static_cast<int32_t>(fields[entry].day_of_year - 1), replaced});
    if (replaced >= 0)
      tried_days = {tried_days.empty() ? spells.back().days.begin : tried_days.begin, spells.back().days.end};
  }
}

}  // namespace rankwise::climate
