// rankwise/percentile.hpp.
#include "rankwise/percentile.hpp"

#include "src/core/computed_array.hpp"
#include "src/core/library/filter.hpp"
#include "src/core/library/result_writer.hpp"
#include "src/core/library/weights.hpp"
#include "src/core/selection/weighted.hpp"
#include "src/percentile/percentiles.hpp"
#include "src/percentile/sorting.hpp"

namespace rankwise {

PercentileResult percentiles(Context& context, const Input& values, const PercentileOptions& options,
                             Sink* sink) {
  Session& session = *Session::of(context);
  return session.call(percentile::describe(options) + describe(options.filter), [&] {
    percentile::check(options);
    InputArray input = InputArray::of_rows(session, values, "values");
    input.require_rows();
    const JobContext job =
        session.start(percentile::percentile_core_seconds(input.cells(), options.weights.has_value()));
    std::optional<InputArray> passing;
    if (!options.filter.where.empty()) passing = passing_rows(session, input, options.filter.where);
    mask_filtered(session, input, options.filter);
    const AxisLayout layout = AxisLayout::of(*input.array);
    const bool are_rows_in_place = input.array->find_on_device(input.box_of(input.own_rows)) != nullptr;
    const SlabPlan plan = options.weights
                              ? SlabPlan()
                              : percentile::plan_percentiles(job, layout, input.description().type.bytes,
                                                             std::ssize(options.percents), are_rows_in_place);
    session.announce_plan(options.weights ? percentile::weighted_plan : plan.describe(layout));

    const int64_t left_out = passing ? find_extent(job, *passing->array).missing : 0;
    ResultWriter results(session, sink, input.location);
    const auto open_results = [&] {
      return results.open(percentile::datasets_of(options, layout.other_axes()));
    };
    const auto take_results = [&] {
      return PercentileResult{results.take("percentiles"), results.take("count"), {}, left_out};
    };
    if (options.weights) {
      const ArrayPointer weights = open_weights(session, *options.weights, input);
      percentile::weighted_percentiles(session, input, *weights, {.rows = {layout.rows() - left_out}},
                                       options, 0, open_results());
      return take_results();
    }

    // A lone slab is read where it is dealt, and so takes no more memory there.
    const std::vector<Box> boxes = plan.boxes(layout);
    const bool has_lone_slab = boxes.size() == 1 && plan.batches.size() == 1;
    if (!plan.is_spread || !input.description().is_confined)
      input.gather(
          session, boxes,
          has_lone_slab ? volume(boxes.front()) * input.description().type.bytes : plan.spare_bytes / 2);
    percentile::percentiles_of_array(job, *input.array, AxisLayout::of(*input.array), plan, options,
                                     layout.rows() - left_out, open_results());
    return take_results();
  });
}

SortResult sort(Context& context, const Input& values, const SortOptions& options, Sink* sink) {
  Session& session = *Session::of(context);
  const std::string request =
      fmt::format("sort, descending {}, indices {}", options.descending, options.indices);
  return session.call(request, [&] {
    InputArray input = InputArray::of_rows(session, values, "values");
    input.unpack();
    const JobContext job = session.start(percentile::sort_core_seconds(
        input.cells(), input.description().type.bytes + (options.indices ? 8 : 0)));
    const ElementType type = input.description().type;
    // A spread column is cut evenly, however its rows were given.
    AxisLayout layout = AxisLayout::of(*input.array);
    layout.shards.clear();
    const SlabPlan plan =
        input.rows() > 0 ? percentile::plan_sort(job, layout, type, options.indices) : SlabPlan();
    session.announce_plan(plan.describe(layout));

    const Box own = input.box_of(input.own_rows);
    std::vector<ResultWriter::Dataset> datasets{
        {"sorted", type, layout.shape, own, missing_of(type, input.description().marker)}};
    if (options.indices) datasets.push_back({"indices", type_of<int64_t>, layout.shape, own});
    ResultWriter results(session, sink, input.location);
    const BoxSink into = results.open(datasets);
    if (input.rows() > 0) {
      input.gather(session, plan.boxes(layout), plan.spare_bytes / 2);
      percentile::sort_array(job, *input.array, layout, plan, options, into);
      input.array.reset();
    }
    return SortResult{results.take("sorted"), results.take("indices")};
  });
}

}  // namespace rankwise
