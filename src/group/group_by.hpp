// The statistics of each group of an array's rows.
#pragma once

#include "rankwise/options.hpp"
#include "src/core/device_stager.hpp"
#include "src/group/key_columns.hpp"
#include "src/group/statistics.hpp"

namespace rankwise::group {

struct GroupSink {
  KeySink take_keys;
  /// Has a dataset [group][other axes] for each statistic.
  BoxSink statistics;
};

/// Collective. Each of `keys` has one for each row of `along`, which describes `values`.
void group_by(const JobContext& context, Array& values, const AxisLayout& along,
              const std::vector<Array*>& keys, const GroupOptions& options, const GroupSink& sink);

/// Refuses a memory that is too small for one group.
std::string describe_plan(const JobContext& context, const Array::Description& values,
                          const AxisLayout& along, const GroupOptions& options);

}  // namespace rankwise::group
