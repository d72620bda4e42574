// Percentiles of the columns of an array.
#pragma once

#include "kernels/runtime/buffer.hpp"
#include "src/percentile/places.hpp"
#include "src/percentile/slab_plan.hpp"

namespace rankwise::percentile {

struct PercentileOptions {
  std::vector<double> percents;
  Method method = Method::linear;

  Packing packing = {};
};

/// Finds the same percentiles for slab after slab.
class Percentiles {
 public:
  /// In device memory, until the next slab.
  struct Answer {
    Matrix<double> values;  ///< [percent][column].
    Span<int64_t> counts;
  };

  Percentiles(const Context& context, PercentileOptions options, int64_t most_columns);

  /// Collective if the share is spread, and then every rank gets the answer. Its keys must ascend with the
  /// unpacked values.
  Answer of(const LocalColumns& share) const;

 private:
  Context context_;
  PercentileOptions options_;
  std::vector<double> quantiles_;
  Buffer<double> device_quantiles_;
  Buffer<uint64_t> keys_;
  Buffer<int64_t> counts_;
  Buffer<double> values_;
};

/// Collective. Refuses only a memory too small for the tables of one column.
SlabPlan plan_percentiles(const Context& context, const AxisLayout& array, int64_t element_bytes,
                          int64_t percents);

/// Collective. Reads the slabs of `plan` and hands on their answers. A spread slab's goes to the root alone.
void percentiles_of_array(const Context& context, io::Array& array, const AxisLayout& along,
                          const SlabPlan& plan, const PercentileOptions& options,
                          const std::function<void(const io::Box&, const Percentiles::Answer&)>& take);

constexpr double percentile_core_seconds(double values) { return 1.2e-8 * values; }

}  // namespace rankwise::percentile
