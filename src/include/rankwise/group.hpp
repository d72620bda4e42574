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
  Tensor percentiles = {};            ///< float64 [percent][group][columns].
  int64_t rows_without_key = 0;       ///< With those that the filter has left out.
};

/// Collective. Each of `by` has a key for each row. A row with a missing key is left out. Without keys all
/// rows are one group, and the result has no axis of groups. Integers that the options can make missing, and
/// that have no marker, are taken as 64-bit ones with the lowest int64 or the highest uint64 for one.
RANKWISE_API GroupResult group_by(Context& context, const Input& values, const std::vector<Input>& by,
                                  const GroupOptions& options = {}, Sink* sink = nullptr);

/// Collective. The percentiles of each group.
RANKWISE_API PercentileResult percentiles(Context& context, const Input& values, const std::vector<Input>& by,
                                          const PercentileOptions& options, Sink* sink = nullptr);

}  // namespace rankwise
