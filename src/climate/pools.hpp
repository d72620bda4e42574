// For each day of the year, the rows of those days and of their neighbours.
#pragma once

#include "src/climate/row_days.hpp"
#include "src/core/selection/percentiles.hpp"
#include "src/core/slab_plan.hpp"

namespace rankwise::climate {

class Pools {
 public:
  /// Only `span` counts. There is a pool for each of `days_of_year`, which count from 0 and rise.
  Pools(const JobContext& context, const RowDays& days, Range span, int64_t window,
        const std::vector<int64_t>& days_of_year);

  int64_t size() const { return std::ssize(starts_) - 1; }
  int64_t rows() const { return starts_.back(); }
  int64_t rows_of(int64_t pool) const { return starts_[pool + 1] - starts_[pool]; }
  int64_t longest() const { return longest_; }
  /// The most pools that `visit` takes together, and what they need for each column.
  int64_t at_once() const { return at_once_; }
  int64_t bytes_per_column(int64_t element_bytes, int64_t percents) const;

  /// Copies a few pools of one length at a time, and shows them as columns: [pool][column].
  void visit(const Columns& values,
             const std::function<void(Range pools, const percentile::LocalColumns&)>& take) const;

 private:
  JobContext context_;
  std::vector<int64_t> starts_{0};
  Buffer<int64_t> rows_;
  int64_t longest_ = 0;
  int64_t at_once_ = 1;
};

/// Collective. Each rank takes slabs of whole columns, of which each needs `bytes_per_column` beside its
/// values.
class ColumnSlabs {
 public:
  ColumnSlabs(Session& session, InputArray& values, int64_t bytes_per_column);

  const AxisLayout& along() const { return along_; }
  int64_t widest() const { return plan_.widest; }
  void for_each(const char* task, const std::function<void(const Box& slab, const Columns&)>& work) const;

 private:
  JobContext context_;
  InputArray& values_;
  AxisLayout along_;
  SlabPlan plan_;
};

}  // namespace rankwise::climate
