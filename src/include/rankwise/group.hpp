// Statistics of the rows that have the same keys.
//
//   auto zones = rankwise::group_by(context, fares, {zone}, {.stats = {rankwise::Statistic::mean}});
#pragma once

#include <map>

#include "rankwise/percentile.hpp"

namespace rankwise {

/// Whole on every rank, and where the values lie. Groups are in the order of their keys.
struct GroupResult {
  std::vector<Tensor> keys;           ///< [group], for each key.
  std::map<Statistic, Tensor> stats;  ///< [group][columns].
};

/// Collective. Each of `by` has a key for each row. A row with a missing key is left out.
RANKWISE_API GroupResult group_by(Context& context, const Input& values, const std::vector<Input>& by,
                                  const GroupOptions& options = {});

/// Collective. The percentiles of each group.
RANKWISE_API PercentileResult percentiles(Context& context, const Input& values, const std::vector<Input>& by,
                                          const PercentileOptions& options);

}  // namespace rankwise
