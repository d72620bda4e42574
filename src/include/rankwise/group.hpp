// Statistics of the rows that have the same keys.
//
//   auto zones = rankwise::group_by(context, fares, {zone}, {.stats = {rankwise::Statistic::mean}});
#pragma once

#include <map>

#include "rankwise/percentile.hpp"

namespace rankwise {

/// Whole on every rank, and where the values lie. Groups are in the order of their keys.
struct GroupResult {
  std::vector<Tensor> keys;           ///< [group], for each key. A sink gets them first: "key_0" and so on.
  std::map<Statistic, Tensor> stats;  ///< [group][columns].
  int64_t rows_without_key = 0;
};

/// Collective. Each of `by` has a key for each row. A row with a missing key is left out.
RANKWISE_API GroupResult group_by(Context& context, const Input& values, const std::vector<Input>& by,
                                  const GroupOptions& options = {}, Sink* sink = nullptr);

/// Collective. The percentiles of each group.
RANKWISE_API PercentileResult percentiles(Context& context, const Input& values, const std::vector<Input>& by,
                                          const PercentileOptions& options, Sink* sink = nullptr);

}  // namespace rankwise
