// Percentiles of the columns of an array.
#pragma once

#include "src/core/selection/percentiles.hpp"
#include "src/core/slab_plan.hpp"

namespace rankwise::percentile {

/// Collective. Refuses only a memory too small for the tables of one column.
SlabPlan plan_percentiles(const Context& context, const AxisLayout& array, int64_t element_bytes,
                          int64_t percents);

/// Collective. Reads the slabs of `plan` and hands on their answers. A spread slab's goes to the root alone.
void percentiles_of_array(const Context& context, Array& array, const AxisLayout& along, const SlabPlan& plan,
                          const PercentileOptions& options,
                          const std::function<void(const Box&, const Percentiles::Answer&)>& take);

constexpr double percentile_core_seconds(double values) { return 1.2e-8 * values; }

}  // namespace rankwise::percentile
