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

/// Collective. Each of `keys` has one for each row of `values`.
void group_by(Session& session, InputArray& values, const std::vector<Array*>& keys,
              const GroupOptions& options, const GroupSink& sink);

std::string describe_plan(const JobContext& context, const Array::Description& values,
                          const GroupOptions& options);

}  // namespace rankwise::group
