// rankwise/group.hpp.
#include "rankwise/group.hpp"

#include "src/core/library/input_array.hpp"
#include "src/core/library/result_array.hpp"
#include "src/group/group_by.hpp"
#include "src/group/percentiles.hpp"

namespace rankwise {
namespace {

/// The inputs of a call, and the keys of its groups.
class KeyedInput {
 public:
  /// Collective.
  KeyedInput(Session& session, const Input& values, const std::vector<Input>& by)
      : context_(session.context()), values_(InputArray::of_rows(session, values, "values")) {
    if (by.empty()) throw wrong_usage("groups need at least one key in `by`");
    values_.require_rows();
    for (const Input& key : by) {
      keys_.push_back(InputArray::of_rows(session, key, fmt::format("by[{}]", keys_.size())));
      keys_.back().require_one_for_each_row_of(values_);
      if (key.index() != values.index())
        throw wrong_usage("the values and the keys are all views, or else all sources");
    }
  }

  /// Collective.
  void gather_all_rows() {
    const Range rows{0, values_.rows()};
    values_.gather(context_, {values_.box_of(rows)});
    for (InputArray& key : keys_) key.gather(context_, {{rows}});
  }

  Array& values() const { return *values_.array; }

  std::vector<Array*> keys() const {
    std::vector<Array*> arrays(keys_.size());
    std::ranges::transform(keys_, arrays.begin(), [](const InputArray& key) { return key.array.get(); });
    return arrays;
  }

  void set_groups(const group::GroupKeys& groups) {
    total_ = groups.total;
    for (const InputArray& key : keys_)
      found_.emplace_back(context_, key.description().type, Box{{0, total_}}, values_.location);
    groups.write(sink_into(context_, found_));
  }

  /// For [group][columns], after the `leading` axes.
  ResultArray make_result(ElementType type, Box leading = {}) const {
    std::ranges::copy(values_.box_of({0, total_}), std::back_inserter(leading));
    return {context_, type, leading, values_.location};
  }

  /// Collective.
  std::vector<Tensor> collect_keys() {
    std::vector<Tensor> tensors;
    tensors.reserve(found_.size());
    for (ResultArray& key : found_) tensors.push_back(key.collect());
    return tensors;
  }

 private:
  JobContext context_;
  InputArray values_;
  std::vector<InputArray> keys_;
  int64_t total_ = 0;
  std::vector<ResultArray> found_;
};

}  // namespace

GroupResult group_by(Context& context, const Input& values, const std::vector<Input>& by,
                     const GroupOptions& options) {
  Session& session = *Session::of(context);
  GroupOptions distinct{{}};
  std::string request = "group_by " + counted(std::ssize(by), "key");
  for (const Statistic statistic : options.stats) {
    if (std::ranges::count(distinct.stats, statistic) > 0) continue;
    distinct.stats.push_back(statistic);
    request += fmt::format(", {}", group::name_of(statistic));
  }
  return session.call(request, [&](const JobContext& job) {
    if (distinct.stats.empty())
      throw wrong_usage("no statistic is asked for") | Remedy{"stats", "name one in {}"};
    KeyedInput input(session, values, by);
    std::vector<ResultArray> results;
    const auto take_keys = [&](const group::GroupKeys& groups) {
      input.set_groups(groups);
      for (const Statistic statistic : distinct.stats)
        results.push_back(
            input.make_result(group::result_type(statistic, input.values().description().type)));
    };
    group::group_by(job, input.values(), AxisLayout::of(input.values()), input.keys(), distinct,
                    {take_keys, sink_into(job, results)});
    GroupResult result{input.collect_keys(), {}};
    for (size_t index = 0; index < results.size(); ++index)
      result.stats[distinct.stats[index]] = results[index].collect();
    return result;
  });
}

PercentileResult percentiles(Context& context, const Input& values, const std::vector<Input>& by,
                             const PercentileOptions& options) {
  Session& session = *Session::of(context);
  const std::string request = percentile::describe(options) + ", by " + counted(std::ssize(by), "key");
  return session.call(request, [&](const JobContext& job) {
    percentile::check(options);
    KeyedInput input(session, values, by);
    input.gather_all_rows();
    std::vector<ResultArray> results;
    const auto take_keys = [&](const group::GroupKeys& groups) {
      input.set_groups(groups);
      results.push_back(input.make_result(type_of<double>, {{0, std::ssize(options.percents)}}));
      results.push_back(input.make_result(type_of<int64_t>));
    };
    group::percentiles_of_groups(job, input.values(), AxisLayout::of(input.values()), input.keys(), options,
                                 take_keys, sink_into(job, results));
    PercentileResult result;
    result.percentiles = results[percentile::percentiles_dataset].collect();
    result.count = results[percentile::count_dataset].collect();
    result.keys = input.collect_keys();
    return result;
  });
}

}  // namespace rankwise
