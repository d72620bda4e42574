// Percentiles and sorting of columns.
//
//   auto spread = rankwise::percentiles(context, rankwise::View(data, {rows, 3}), {.percents = {5, 50, 95}});
#pragma once

#include "rankwise/context.hpp"
#include "rankwise/options.hpp"
#include "rankwise/sink.hpp"

namespace rankwise {

/// Whole on every rank, and where the input lies. "Columns" are the input's axes after its rows.
struct PercentileResult {
  Tensor percentiles;             ///< float64 [percent][columns], or [percent][group][columns].
  Tensor count;                   ///< int64, without the axis of percents: the values that are not missing.
  std::vector<Tensor> keys = {};  ///< [group], for each key. A sink gets them first: "key_0" and so on.
  int64_t rows_without_key = 0;   ///< With those that the filter has left out.
  int64_t repeated_rows = 0;  ///< How many more the groups have together, if a window puts a row in several.
};

/// Collective.
RANKWISE_API PercentileResult percentiles(Context& context, const Input& values,
                                          const PercentileOptions& options, Sink* sink = nullptr);

/// As many rows as this rank gave, where the input lies.
struct SortResult {
  Tensor sorted;
  Tensor indices;  ///< int64, if asked for.
};

/// Collective. Sorts each column on its own, over all ranks. Equal values keep their order.
RANKWISE_API SortResult sort(Context& context, const Input& values, const SortOptions& options = {},
                             Sink* sink = nullptr);

}  // namespace rankwise
