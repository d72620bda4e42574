// Percentiles of the columns of an array.
#pragma once

#include "src/core/selection/percentile_writer.hpp"

namespace rankwise::percentile {

/// Collective. Refuses only a memory too small for the tables of one column.
SlabPlan plan_percentiles(const JobContext& context, const AxisLayout& array, int64_t element_bytes,
                          int64_t percents, bool are_rows_in_place);

/// Collective. Reads the slabs of `plan` and writes their answers; the root alone writes those of a spread
/// slab. `kept_rows` does not count those that the filter has left out.
void percentiles_of_array(const JobContext& context, Array& array, const AxisLayout& along,
                          const SlabPlan& plan, const PercentileOptions& options, int64_t kept_rows,
                          const BoxSink& sink);

}  // namespace rankwise::percentile
