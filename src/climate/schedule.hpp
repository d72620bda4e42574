// What the calendar says of a count of days: its groups, its spells, and what a bootstrap swaps.
#pragma once

#include "kernels/climate/exceed.hpp"
#include "src/climate/row_days.hpp"

namespace rankwise::climate {

/// Its lists are those of the kernels.
struct Schedule {
  Range base;  ///< In days.
  int64_t days_of_year = 0;
  std::vector<std::vector<int64_t>> keys;  ///< Of each group, in order.
  std::vector<Day> days;
  std::vector<Spell> spells;

  int64_t years = 0;  ///< Of a bootstrap, as is the rest.
  std::vector<int64_t> rows_of_dates;
  std::vector<int64_t> starts;
  std::vector<int32_t> dates;
  int64_t swapped = 0;
  Range tried_days;

  /// Refuses steps that are not daily, and a base that does not suit them. `label` is for messages.
  Schedule(const RowDays& rows, const ExceedOptions& options, const std::string& label);

  /// A day 366 has none of its own.
  int64_t pools() const { return std::min<int64_t>(days_of_year, 365); }

 private:
  void find_base(const RowDays& rows, const ExceedOptions& options, const std::string& label);
  void list_swaps(const RowDays& rows, int64_t window);
  void list_spells(const RowDays& rows, const ExceedOptions& options);

  std::map<int64_t, int32_t> place_of_year_;
};

}  // namespace rankwise::climate
