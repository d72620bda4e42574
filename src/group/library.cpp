// rankwise/group.hpp.
#include "rankwise/group.hpp"

#include "src/core/library/input_array.hpp"
#include "src/core/library/result_writer.hpp"
#include "src/group/group_by.hpp"
#include "src/group/percentiles.hpp"

namespace rankwise {
namespace {

struct KeyedInput {
  InputArray values;
  std::vector<InputArray> keys = {};

  /// Collective.
  KeyedInput(Session& session, const Input& given, const std::vector<Input>& by)
      : values(InputArray::of_rows(session, given, "values")) {
    if (by.empty()) throw wrong_usage("groups need at least one key in `by`");
    values.require_rows();
    for (const Input& key : by) {
      keys.push_back(InputArray::of_rows(session, key, fmt::format("by[{}]", keys.size())));
      keys.back().require_one_for_each_row_of(values);
      keys.back().unpack();
      if (key.index() != given.index())
        throw wrong_usage("the values and the keys are all views, or else all sources");
    }
  }

  /// Collective. Returns the shape [group][columns].
  Shape write_keys(const group::GroupKeys& groups, ResultWriter& results) const {
    std::vector<ResultWriter::Dataset> datasets;
    for (const InputArray& key : keys)
      datasets.push_back({fmt::format("key_{}", datasets.size()), key.description().type, {groups.total}});
    groups.write(results.open(datasets));
    return with_axis(shape_of(values.columns()), 0, groups.total);
  }

  /// Collective.
  std::vector<Tensor> take_keys(ResultWriter& results) const {
    std::vector<Tensor> tensors;
    while (tensors.size() < keys.size())
      tensors.push_back(results.take(fmt::format("key_{}", tensors.size())));
    return tensors;
  }
};

std::vector<ResultWriter::Dataset> datasets_of(const GroupOptions& options, const Array::Description& values,
                                               const Shape& cells) {
  std::vector<ResultWriter::Dataset> datasets;
  for (const Statistic statistic : options.stats) {
    datasets.push_back({name_of(statistic), group::result_type(statistic, values.type), cells});
    if (statistic == Statistic::min || statistic == Statistic::max)
      datasets.back().missing = missing_of(values.type, values.marker);
  }
  return datasets;
}

}  // namespace

GroupResult group_by(Context& context, const Input& values, const std::vector<Input>& by,
                     const GroupOptions& options, Sink* sink) {
  Session& session = *Session::of(context);
  GroupOptions distinct{{}};
  std::string request = "group_by " + counted(std::ssize(by), "key");
  for (const Statistic statistic : options.stats) {
    if (std::ranges::count(distinct.stats, statistic) > 0) continue;
    distinct.stats.push_back(statistic);
    request += fmt::format(", {}", name_of(statistic));
  }
  return session.call(request, [&] {
    if (distinct.stats.empty())
      throw wrong_usage("no statistic is asked for") | Remedy{"stats", "name one in {}"};
    KeyedInput input(session, values, by);
    input.values.unpack();
    const JobContext job = session.start(group::group_core_seconds(input.values.cells()));
    session.announce_plan(group::describe_plan(job, input.values.description(), distinct));

    ResultWriter results(session, sink, input.values.location);
    GroupResult result;
    group::GroupSink into;
    into.take_keys = [&](const group::GroupKeys& groups) {
      result.rows_without_key = groups.rows_without_key;
      into.statistics =
          results.open(datasets_of(distinct, input.values.description(), input.write_keys(groups, results)));
    };
    group::group_by(session, input.values, group::arrays_of(input.keys), distinct, into);
    result.keys = input.take_keys(results);
    for (const Statistic statistic : distinct.stats)
      result.stats[statistic] = results.take(name_of(statistic));
    return result;
  });
}

PercentileResult percentiles(Context& context, const Input& values, const std::vector<Input>& by,
                             const PercentileOptions& options, Sink* sink) {
  Session& session = *Session::of(context);
  const std::string request = percentile::describe(options) + ", by " + counted(std::ssize(by), "key");
  return session.call(request, [&] {
    percentile::check(options);
    KeyedInput input(session, values, by);
    const JobContext job = session.start(percentile::percentile_core_seconds(input.values.cells()));
    session.announce_plan(fmt::format("ranks take whole groups, each within the {} on a rank\n",
                                      readable_bytes(job.device.memory_limit())));

    ResultWriter results(session, sink, input.values.location);
    int64_t rows_without_key = 0;
    BoxSink into;
    const auto take_keys = [&](const group::GroupKeys& groups) {
      rows_without_key = groups.rows_without_key;
      into = results.open(percentile::datasets_of(options, input.write_keys(groups, results)));
    };
    group::percentiles_of_groups(session, input.values, input.keys, options, take_keys, into);
    return PercentileResult{results.take("percentiles"), results.take("count"), input.take_keys(results),
                            rows_without_key};
  });
}

}  // namespace rankwise
