#include "src/climate/counter.hpp"

#include <numeric>

#include "kernels/climate/pools.hpp"

namespace rankwise::climate {
namespace {

// A CPU goes down the columns of marks, and lines that are a power of two apart would crowd each other out of
// its cache.
constexpr int64_t marks_of_line = 16;

std::vector<int64_t> first_days(int64_t count) {
  std::vector<int64_t> days(count);
  std::iota(days.begin(), days.end(), 0);
  return days;
}

template <class T>
struct MatrixBuffer {
  Buffer<T> memory;
  Matrix<T> cells;

  MatrixBuffer(Device& device, int64_t rows, int64_t columns)
      : memory(device, rows * columns), cells(memory.span().address(), rows, columns) {}
  Bytes bytes() const { return memory.span().template as<std::byte>(); }
};

}  // namespace

DayCounter::DayCounter(const JobContext& context, const RowDays& rows, const Schedule& schedule,
                       const ExceedOptions& options, Packing packing)
    : context_(context),
      schedule_(schedule),
      options_(options),
      packing_(packing),
      pools_(context, rows, schedule.base, options.window, first_days(schedule.pools())),
      stager_(context),
      days_(context.device, schedule.days),
      spells_(context.device, schedule.spells),
      rows_of_dates_(context.device, schedule.rows_of_dates),
      starts_(context.device, schedule.starts),
      dates_(context.device, schedule.dates),
      around_{percentile::Targets::Kind::around,
              band_width(),
              {std::fabs(options.percent) / 100},
              0,
              options.method},
      quantile_(context.device, around_.numbers) {}

int64_t DayCounter::bytes_per_column(int64_t element_bytes) const {
  const int64_t words =
      4 * schedule_.days_of_year + pools_.size() * (band_width() + 1) + 3 * std::ssize(schedule_.keys) + 1;
  return pools_.bytes_per_column(element_bytes, 1) + words * int64_t{sizeof(int64_t)} +
         std::ssize(schedule_.days) * int64_t{sizeof(Marks)} * 9 / 8;
}

void DayCounter::write(const Box& slab, const Columns& values, const BoxSink& sink) {
  Device& device = context_.device;
  const int64_t width = values.count();
  const int64_t groups = std::ssize(schedule_.keys);
  const int64_t banded = options_.bootstrap ? pools_.size() * width : 0;
  const MatrixBuffer<double> thresholds(device, schedule_.days_of_year, width);
  const MatrixBuffer<double> lowest(device, options_.bootstrap ? schedule_.days_of_year : 0, width);
  const MatrixBuffer<double> highest(device, lowest.cells.rows(), width);
  const MatrixBuffer<uint64_t> bands(device, banded, band_width());
  const Buffer<int64_t> valid(device, banded);
  const Bootstrap bootstrap{{rows_of_dates_.span().address(), schedule_.years, dates_of_year},
                            starts_.span(),
                            dates_.span(),
                            schedule_.swapped,
                            schedule_.tried_days,
                            around_.with_numbers_at(quantile_.span().address()),
                            {bands.cells, valid.span()}};
  const Judging judging{values,       packing_,      days_.span(),   thresholds.cells,
                        lowest.cells, highest.cells, options_.below, bootstrap};
  find_thresholds(judging);

  const MatrixBuffer<int64_t> passes(device, groups, width);
  const MatrixBuffer<int64_t> counts(device, groups, width);
  const MatrixBuffer<double> means(device, groups, width);
  context_.stream().zero(passes.bytes());
  context_.stream().zero(counts.bytes());
  tally(judging, {passes.cells, counts.cells});
  average_trials(context_.stream(), {passes.cells, counts.cells}, std::max<int64_t>(schedule_.years - 1, 1),
                 thresholds.cells, means.cells);

  const auto store = [&](const auto& result, Dataset dataset) {
    stager_.store(result.bytes().address(), with_axis(slab, 0, {0, result.cells.rows()}), sizeof(double),
                  sink, dataset);
  };
  store(means, days);
  store(counts, count);
  store(thresholds, threshold);
}

void DayCounter::find_thresholds(const Judging& judging) const {
  const int64_t width = judging.values.count();
  const MatrixBuffer<double> of_pools(context_.device, pools_.size(), width);
  const percentile::Percentiles percentiles(context_, {{options_.percent}, options_.method}, packing_,
                                            pools_.at_once() * width);
  pools_.visit(judging.values, [&](Range pools, const percentile::LocalColumns& share) {
    const Range cells{pools.begin * width, pools.end * width};
    const Span<double> to = of_pools.memory.slice(cells);
    if (share.rows() == 0) {
      context_.stream().upload(to,
                               std::vector(cells.size(), std::numeric_limits<double>::quiet_NaN()).data());
      if (options_.bootstrap)
        context_.stream().zero(judging.bootstrap.bands.valid.slice(cells).as<std::byte>());
      return;
    }
    context_.stream().copy(to.address(), percentiles.of(share).values.address(), to.size_bytes());
    if (options_.bootstrap)
      find_places(context_, share, around_, judging.bootstrap.targets, judging.bootstrap.bands.slice(cells));
  });
  stretch_thresholds(context_.stream(), of_pools.cells, judging.thresholds);
  if (options_.bootstrap) find_bounds(context_.stream(), judging);
}

void DayCounter::tally(const Judging& judging, const Tallies& tallies) const {
  const int64_t width = judging.values.count();
  const MatrixBuffer<Marks> marks(context_.device, judging.days.size(),
                                  width % (8 * marks_of_line) == 0 ? width + marks_of_line : width);
  // Without a bootstrap there is the one trial that days outside the base have with year 1.
  for (const Range years : Range{0, std::max<int64_t>(schedule_.years, 2)}.pieces(trials_at_once)) {
    judge_days(context_.stream(), judging, years, marks.cells);
    tally_spells(context_.stream(), spells_.span(), options_.min_run, years.begin == 0, marks.cells, tallies);
  }
}

}  // namespace rankwise::climate
