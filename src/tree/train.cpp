#include "src/tree/train.hpp"

#include "src/core/device_stager.hpp"

namespace rankwise::tree {

Rules rules_of(const TreeOptions& options) {
  const bool is_id3 = options.algorithm == Algorithm::id3;
  const Rules rules{
      options.algorithm, options.criterion.value_or(is_id3 ? Criterion::entropy : Criterion::gini),
      options.max_depth.value_or(Rules().max_depth), options.min_samples_split, options.min_samples_leaf};
  if (is_id3 && rules.criterion == Criterion::gini)
    throw wrong_usage("id3 splits by entropy or gain-ratio, and not by gini") |
        Remedy{"criterion", "change {}"};
  for (const auto& [name, value, least] : {std::tuple("max-depth", rules.max_depth, 0),
                                           {"min-samples-split", rules.min_samples_split, 2},
                                           {"min-samples-leaf", rules.min_samples_leaf, 1}}) {
    if (value < least)
      throw wrong_usage("{} is too low", value) | Remedy{name, fmt::format("{{}} is at least {}", least)};
  }
  return rules;
}

Problem state_problem(const Rules& rules, const Array::Description& points,
                      std::vector<uint8_t> are_categories) {
  if (points.shape[0] > most_rows)
    throw bad_input("{} has {} rows, and a tree takes {}", points.label, points.shape[0], most_rows) |
        Remedy{"rows", "see {}"};
  if (rules.algorithm == Algorithm::id3) std::ranges::fill(are_categories, 1);
  return {rules, points.shape[0], 0, std::move(are_categories), points.type};
}

Tree train(const JobContext& context, const Problem& problem, Array& points,
           const std::vector<uint32_t>& classes,
           const std::function<void(const std::vector<uint8_t>&)>& on_many_values) {
  const Buffer<uint32_t> labels(context.device, classes);
  DeviceStager stager(context);
  Attributes attributes(context.device, problem.rows, problem.own_columns(context.world),
                        problem.are_categories, {labels.span().address(), problem.classes},
                        [&, slab = std::make_shared<BlockBuffer>()](Range columns) {
                          *slab = {};
                          *slab = {context.device, problem.type, problem.rows, columns.size()};
                          stager.load(points, {{0, problem.rows}, columns}, slab->block().bytes().address());
                          return ColumnSlab{Points::of(slab->block()), 0};
                        });
  context.world.agree();
  if (problem.rules.algorithm == Algorithm::id3 && on_many_values)
    on_many_values(context.world.all_gather_joined(attributes.have_many_values()));
  return grow(context, problem, attributes).download(context.stream());
}

}  // namespace rankwise::tree
