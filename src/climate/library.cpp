// rankwise/climate.hpp.
#include "rankwise/climate.hpp"

#include <set>

#include "src/climate/counter.hpp"
#include "src/core/library/filter.hpp"
#include "src/core/selection/percentile_writer.hpp"

namespace rankwise {
namespace {

using climate::RowDays;

std::string describe_times(const RowTimes& times, int64_t window) {
  return fmt::format(", calendar {} by {}, window {}", static_cast<int>(times.calendar), times.ticks_per_day,
                     window);
}

void check_window(int64_t window) {
  if (window < 1 || window > 365 || window % 2 == 0)
    throw wrong_usage("a window is an odd number of days, up to 365, and not {}", window) |
        Remedy{"window", "change {}"};
}

void check_counting(const ExceedOptions& options, Calendar calendar) {
  percentile::check({{options.percent}});
  check_window(options.window);
  if (options.min_run < 1) throw wrong_usage("a run has at least one day") | Remedy{"min-run", "raise {}"};
  if (options.by.empty())
    throw wrong_usage("days are counted by at least one part of their dates") |
        Remedy{"by", "name one in {}"};
  if (!has_weeks(calendar) && std::ranges::count(options.by, CalendarPart::dayofweek) > 0)
    throw bad_input("the times are in a model's calendar, which has no days of the week");
  for (const Date date : {options.base.first.value_or(Date()), options.base.last.value_or(Date())}) {
    if (date.year < -1'000'000'000 || date.year > 1'000'000'000 || date.month < 1 || date.month > 12 ||
        date.day < 1 || date.day > 31)
      throw wrong_usage("{} is no date", describe(date)) | Remedy{"base", "correct {}"};
  }
}

/// Collective. `keys` are those of each group.
void write_day_keys(World& world, const std::vector<std::vector<int64_t>>& keys, ResultWriter& results) {
  std::vector<ResultWriter::Dataset> datasets;
  while (datasets.size() < keys.front().size())
    datasets.push_back({fmt::format("key_{}", datasets.size()), type_of<int64_t>, {std::ssize(keys)}});
  results.open(datasets);
  for (size_t part = 0; part < datasets.size() && world.is_root(); ++part) {
    std::vector<int64_t> column(keys.size());
    std::ranges::transform(keys, column.begin(), [&](const std::vector<int64_t>& key) { return key[part]; });
    results.write(datasets[part].name, datasets[part].own, column.data());
  }
}

}  // namespace

PercentileResult percentiles_by_day(Context& context, const Input& values, const RowTimes& times,
                                    int64_t window, const PercentileOptions& options, Sink* sink) {
  Session& session = *Session::of(context);
  return session.call(
      percentile::describe(options) + describe(options.filter) + describe_times(times, window), [&] {
        percentile::check(options);
        check_window(window);
        if (options.weights)
          throw wrong_usage("a window takes no weights") | Remedy{"weights", "leave out {}"};
        InputArray input = InputArray::of_rows(session, values, "values");
        input.require_rows();
        const JobContext job =
            session.start(percentile::percentile_core_seconds(input.cells() * static_cast<double>(window)));
        const RowDays days = RowDays::open(session, input, times, options.filter);
        std::set<int64_t> present;
        for (int64_t last = days.span().begin - 1; const RowDays::Entry& entry : days.entries) {
          if (std::exchange(last, entry.day) != entry.day)
            present.insert(fields_of(days.calendar, entry.day).day_of_year - 1);
        }
        const climate::Pools pools(job, days, days.span(), window, {present.begin(), present.end()});
        const climate::ColumnSlabs slabs(
            session, input,
            pools.bytes_per_column(input.description().type.bytes, std::ssize(options.percents)));

        ResultWriter results(session, sink, input.location);
        std::vector<std::vector<int64_t>> keys;
        std::ranges::transform(present, std::back_inserter(keys),
                               [](int64_t day) { return std::vector{day + 1}; });
        write_day_keys(job.world, keys, results);
        const BoxSink into = results.open(
            percentile::datasets_of(options, with_axis(slabs.along().other_axes(), 0, pools.size())));
        percentile::PercentileWriter writer(job, *input.array, slabs.along(), options, 0, into);
        const percentile::Percentiles percentiles(
            job, options, input.description().packing.value_or(Packing{}), pools.at_once() * slabs.widest());
        slabs.for_each("percentiles", [&](const Box& slab, const Columns& columns) {
          pools.visit(columns, [&](Range run, const percentile::LocalColumns& share) {
            writer.write(slab, run, std::vector(run.size(), share.rows()), percentiles.of(share));
          });
        });
        return PercentileResult{results.take("percentiles"),
                                results.take("count"),
                                {results.take("key_0")},
                                input.rows() - std::ssize(days.entries),
                                pools.rows() - std::ssize(days.entries)};
      });
}

ExceedResult exceed(Context& context, const Input& values, const RowTimes& times,
                    const ExceedOptions& options, Sink* sink) {
  Session& session = *Session::of(context);
  std::string request =
      fmt::format("exceed {}, method {}, below {}, min_run {}, bootstrap {}, base {} to {}", options.percent,
                  static_cast<int>(options.method), options.below, options.min_run, options.bootstrap,
                  options.base.first ? describe(*options.base.first) : "",
                  options.base.last ? describe(*options.base.last) : "");
  for (const CalendarPart part : options.by) request += fmt::format(", by {}", name_of(part));
  return session.call(request + describe(options.filter) + describe_times(times, options.window), [&] {
    check_counting(options, times.calendar);
    InputArray input = InputArray::of_rows(session, values, "values");
    input.require_rows();
    const JobContext job = session.start(percentile::percentile_core_seconds(
        input.cells() * static_cast<double>(options.window * (options.bootstrap ? 4 : 1))));
    const RowDays days = RowDays::open(session, input, times, options.filter);
    const climate::Schedule schedule(days, options, input.description().label);
    const Device::Unplanned unplanned(job.device, "the lists of days");
    climate::DayCounter counter(job, days, schedule, options,
                                input.description().packing.value_or(Packing{}));
    const climate::ColumnSlabs slabs(session, input,
                                     counter.bytes_per_column(input.description().type.bytes));

    ResultWriter results(session, sink, input.location);
    write_day_keys(job.world, schedule.keys, results);
    const Shape columns = slabs.along().other_axes();
    const Shape cells = with_axis(columns, 0, std::ssize(schedule.keys));
    const BoxSink into =
        results.open({{"days", type_of<double>, cells},
                      {"count", type_of<int64_t>, cells},
                      {"threshold", type_of<double>, with_axis(columns, 0, schedule.days_of_year)}});
    slabs.for_each("counting days",
                   [&](const Box& slab, const Columns& own) { counter.write(slab, own, into); });
    ExceedResult result{{}, results.take("days"), results.take("count"), results.take("threshold")};
    while (result.keys.size() < options.by.size())
      result.keys.push_back(results.take(fmt::format("key_{}", result.keys.size())));
    return result;
  });
}

}  // namespace rankwise
