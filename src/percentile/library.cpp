// rankwise/percentile.hpp.
#include "rankwise/percentile.hpp"

#include "src/core/library/input_array.hpp"
#include "src/core/library/result_array.hpp"
#include "src/percentile/percentiles.hpp"
#include "src/percentile/sorting.hpp"

namespace rankwise {
namespace {

std::vector<Box> boxes_read_by(const SlabPlan& plan, const AxisLayout& along) {
  std::vector<Box> boxes(plan.slabs.size());
  std::ranges::transform(plan.slabs, boxes.begin(),
                         [&](const Box& slab) { return along.box(slab, plan.rows); });
  return boxes;
}

}  // namespace

PercentileResult percentiles(Context& context, const Input& values, const PercentileOptions& options) {
  Session& session = *Session::of(context);
  return session.call(percentile::describe(options), [&](const JobContext& job) {
    percentile::check(options);
    InputArray input = InputArray::of_rows(session, values, "values");
    input.require_rows();
    const int64_t percents = std::ssize(options.percents);
    const AxisLayout layout = AxisLayout::of(*input.array);
    const SlabPlan plan = percentile::plan_percentiles(job, layout, input.description().type.bytes, percents);
    if (!plan.is_spread) input.gather(job, boxes_read_by(plan, layout));

    const Box columns = whole(layout.other_axes());
    std::vector<ResultArray> results{
        {job, type_of<double>, with_axis(columns, 0, {0, percents}), input.location},
        {job, type_of<int64_t>, columns, input.location}};
    percentile::percentiles_of_array(job, *input.array, AxisLayout::of(*input.array), plan, options,
                                     sink_into(job, results));
    Tensor found = results[percentile::percentiles_dataset].collect();
    return PercentileResult{std::move(found), results[percentile::count_dataset].collect()};
  });
}

SortResult sort(Context& context, const Input& values, const SortOptions& options) {
  Session& session = *Session::of(context);
  const std::string request =
      fmt::format("sort, descending {}, indices {}", options.descending, options.indices);
  return session.call(request, [&](const JobContext& job) {
    InputArray input = InputArray::of_rows(session, values, "values");
    const ElementType type = input.description().type;
    std::vector<ResultArray> results{{job, type, input.box_of(input.own_rows), input.location}};
    if (options.indices)
      results.emplace_back(job, type_of<int64_t>, input.box_of(input.own_rows), input.location);
    if (input.rows() > 0) {
      // A spread column is cut evenly, however its rows were given.
      AxisLayout layout = AxisLayout::of(*input.array);
      layout.shards.clear();
      const SlabPlan plan = percentile::plan_sort(job, layout, type, options.indices);
      input.gather(job, boxes_read_by(plan, layout));
      percentile::sort_array(job, *input.array, layout, plan, options, sink_into(job, results));
      input.array.reset();
    }
    SortResult result{results.front().collect(), {}};
    if (options.indices) result.indices = results.back().collect();
    return result;
  });
}

}  // namespace rankwise
