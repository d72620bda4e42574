#include "src/climate/pools.hpp"

#include "kernels/climate/pools.hpp"
#include "src/core/device_stager.hpp"

namespace rankwise::climate {

Pools::Pools(const JobContext& context, const RowDays& days, Range span, int64_t window,
             const std::vector<int64_t>& days_of_year)
    : context_(context) {
  std::vector<std::vector<int64_t>> of_days(days_of_longest_year(days.calendar));
  const Range entries = days.entries_within(span);
  for (Range same{entries.begin, entries.begin}; same.end < entries.end;) {
    const int64_t day = days.entries[same.end].day;
    same = days.entries_within({day, day + 1});
    for_each_pool_of(days.calendar, day, span, window, [&](int64_t pool) {
      for (int64_t entry = same.begin; entry < same.end; ++entry)
        of_days[pool].push_back(days.entries[entry].row);
    });
  }
  std::vector<int64_t> rows;
  for (const int64_t day : days_of_year) {
    rows.insert(rows.end(), of_days[day].begin(), of_days[day].end());
    starts_.push_back(std::ssize(rows));
    longest_ = std::max(longest_, std::ssize(of_days[day]));
  }
  const Device::Unplanned unplanned(context.device, "the list of each day's rows");
  rows_ = {context.device, rows};
  // Together they are about a tenth of a column, or less.
  if (longest_ <= percentile::longest_column)
    at_once_ = std::max<int64_t>(1, (context.device.is_gpu() ? 120 : 10) / window);
}

int64_t Pools::bytes_per_column(int64_t element_bytes, int64_t percents) const {
  return at_once_ * (2 * longest_ * element_bytes + percentile::Percentiles::bytes_per_column(percents)) +
         (longest_ > percentile::longest_column ? percentile::search_bytes_per_column : 0);
}

void Pools::visit(const Columns& values,
                  const std::function<void(Range, const percentile::LocalColumns&)>& take) const {
  const BlockBuffer memory(context_.device, values.format.type, std::max<int64_t>(at_once_ * longest_, 1),
                           values.count());
  for (Range run; run.end < size();) {
    run = {run.end, run.end + 1};
    while (run.end < size() && run.size() < at_once_ && rows_of(run.end) == rows_of(run.begin)) ++run.end;
    gather_rows(context_.stream(), values, rows_.slice({starts_[run.begin], starts_[run.end]}),
                memory.block());
    take(run, percentile::LocalColumns::in_memory({memory.block().bytes().address(), values.format,
                                                   run.size(), rows_of(run.begin), values.count()},
                                                  false));
  }
}

ColumnSlabs::ColumnSlabs(Session& session, InputArray& values, int64_t bytes_per_column)
    : context_(session.context()), values_(values), along_(AxisLayout::of(values.description())) {
  const int64_t element_bytes = values.description().type.bytes;
  constexpr int64_t small_lists_bytes = 4096;
  const int64_t left = std::ranges::min(context_.world.all_gather(context_.device.memory_left()));
  const Needs needs{context_.device.memory_limit() - left + small_lists_bytes,
                    along_.rows() * element_bytes + bytes_per_column, true};
  const std::optional<SlabPlan> plan = plan_by_columns(context_, along_, element_bytes, needs);
  if (!plan) {
    throw out_of_resources("a column of {} needs {} on a rank, which has {}", counted(along_.rows(), "row"),
                           readable_bytes(needs.fixed + needs.per_column),
                           readable_bytes(context_.device.memory_limit())) |
        more_memory();
  }
  plan_ = *plan;
  session.announce_plan(plan_.describe(along_));
  values.gather(session, plan_.boxes(along_), plan_.spare_bytes / 2);
}

void ColumnSlabs::for_each(const char* task,
                           const std::function<void(const Box&, const Columns&)>& work) const {
  const Array::Description& array = values_.description();
  const KeyFormat format = array.key_format(array.packing && array.packing->scale < 0);
  DeviceStager stager(context_);
  DeviceWindow window(stager, *values_.array);
  if (!plan_.slabs.empty())
    window.reserve(plan_.widest * along_.rows(), along_.box(plan_.slabs.front(), plan_.rows));
  Progress progress(context_.logger, task);
  for (const Box& slab : plan_.slabs) {
    progress.update(&slab - plan_.slabs.data(), std::ssize(plan_.slabs));
    work(slab, along_.in_memory(window.show(along_.box(slab, plan_.rows)), format, slab, along_.rows()));
  }
}

}  // namespace rankwise::climate
