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

/// Collective. Of the options, `percents` and the filter do not count here, and `distinct` is not asked for.
void group_by(Session& session, KeyedInput& input, const GroupOptions& options, const GroupSink& sink);

std::string describe_plan(const JobContext& context, const Array::Description& values,
                          const GroupOptions& options);

}  // namespace rankwise::group
