// Counts the days of slab after slab.
#pragma once

#include "src/climate/pools.hpp"
#include "src/climate/schedule.hpp"
#include "src/core/device_stager.hpp"

namespace rankwise::climate {

class DayCounter {
 public:
  /// The places of a sink's datasets.
  enum Dataset : size_t { days, count, threshold };

  /// `schedule` and `options` must outlive it.
  DayCounter(const JobContext& context, const RowDays& rows, const Schedule& schedule,
             const ExceedOptions& options, Packing packing);

  int64_t bytes_per_column(int64_t element_bytes) const;
  void write(const Box& slab, const Columns& values, const BoxSink& sink);

 private:
  int64_t band_width() const { return options_.bootstrap ? Bootstrap::band_width(schedule_.swapped) : 0; }
  void find_thresholds(const Judging& judging) const;
  void tally(const Judging& judging, const Tallies& tallies) const;

  JobContext context_;
  const Schedule& schedule_;
  const ExceedOptions& options_;
  Packing packing_;
  Pools pools_;
  DeviceStager stager_;
  Buffer<Day> days_;
  Buffer<Spell> spells_;
  Buffer<int64_t> rows_of_dates_;
  Buffer<int64_t> starts_;
  Buffer<int32_t> dates_;
  percentile::HostTargets around_;
  Buffer<double> quantile_;
};

}  // namespace rankwise::climate
