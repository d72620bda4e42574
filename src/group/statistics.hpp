// The statistics of groups, as arrays in device memory.
#pragma once

#include "src/group/groups.hpp"

namespace rankwise::group {

inline constexpr std::array statistic_names{"count", "min", "max", "argmin", "argmax", "sum", "mean"};

inline const char* name_of(Statistic statistic) { return statistic_names[static_cast<size_t>(statistic)]; }
ElementType result_type(Statistic statistic, ElementType values);
Tracking tracking_for(const std::vector<Statistic>& statistics);

struct GroupResults {
  std::vector<BlockBuffer> arrays;  ///< [group][column], for each statistic.
  std::optional<int64_t> overflow;  ///< The first cell whose sum passes int64.
};

/// `part` counts this rank's groups.
GroupResults finish_groups(const JobContext& context, const Groups& groups, Range part,
                           const std::vector<Statistic>& statistics);

}  // namespace rankwise::group
