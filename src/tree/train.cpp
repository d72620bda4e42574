#include "src/tree/train.hpp"

#include "kernels/tree/labels.hpp"
#include "src/core/device_stager.hpp"
#include "src/core/library/labels.hpp"

namespace rankwise::tree {
namespace {

/// Collective. The `categorical` columns are known to be categories.
void tell_of_many_values(const JobContext& context, const Attributes& attributes,
                         const Array::Description& points, const std::vector<int64_t>& categorical) {
  std::vector<uint8_t> have_many = context.world.all_gather_joined(attributes.have_many_values());
  for (const int64_t column : categorical) have_many[column] = 0;
  const int64_t count = std::ranges::count(have_many, 1);
  if (count == 0) return;
  context.logger.notice(fmt::format(
      "ID3 makes a category of every number, and column {} has more than {}{}; the algorithm cart finds "
      "thresholds",
      name_column(points, 0, std::ranges::find(have_many, 1) - have_many.begin()), Attributes::many_values,
      count > 1 ? fmt::format(", as do {} more columns", count - 1) : ""));
}

}  // namespace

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
                      const std::vector<int64_t>& categorical) {
  if (points.shape[0] > most_rows)
    throw bad_input("{} has {} rows, and a tree takes {}", points.label, points.shape[0], most_rows) |
        Remedy{"rows", "see {}"};
  const int64_t columns = points.shape[1];
  std::vector<uint8_t> are_categories(columns, rules.algorithm == Algorithm::id3 ? 1 : 0);
  for (const int64_t column : categorical) {
    if (column < 0 || column >= columns)
      throw wrong_usage("the columns are 0-{}, and {} is none", columns - 1, column) |
          Remedy{"categorical", "correct {}"};
    are_categories[column] = 1;
  }
  return {rules, points.shape[0], 0, std::move(are_categories), points.type};
}

namespace {

/// Without a way through the host. Empty unless all are from 0 to below `classes`, or else a few thousand.
std::optional<DeviceLabels> load_small_labels(const JobContext& context, Array& labels,
                                              std::optional<int64_t> classes) {
  const Array::Description& given = labels.description();
  const int64_t rows = given.shape.front();
  const int64_t limit = classes.value_or(std::min<int64_t>(rows + 1, 4096));
  const BlockBuffer stored(context.device, given.type, rows, 1);
  const Buffer<uint32_t> table(context.device, limit + 1);
  DeviceLabels loaded{{}, {context.device, rows}};
  DeviceStager stager(context);
  stager.load(labels, {{0, rows}}, stored.block().bytes().address());
  context.stream().zero(table.span().as<std::byte>());
  copy_labels(context.stream(), stored.block(), loaded.of_rows.span(), table.span());

  std::vector<uint32_t> occur = context.stream().download(table.span());
  if (occur.back() > 0 ||
      (given.marker && *given.marker < static_cast<uint64_t>(limit) && occur[*given.marker] > 0))
    return {};
  for (int64_t label = 0; label < limit; ++label) {
    if (std::exchange(occur[label], loaded.classes.size()) > 0 || classes) loaded.classes.push_back(label);
  }
  if (loaded.classes.back() >= std::ssize(loaded.classes)) {
    context.stream().upload(table.span(), occur.data());
    renumber_labels(context.stream(), loaded.of_rows.span(), table.span());
  }
  return loaded;
}

}  // namespace

DeviceLabels load_labels(Session& session, InputArray labels, std::optional<int64_t> classes) {
  const JobContext context = session.context();
  check_labels(labels.description(), classes);
  const Box all{{0, labels.rows()}};
  if (labels.description().is_confined) labels.gather(session, {all});
  if (auto loaded = load_small_labels(context, *labels.array, classes)) return std::move(*loaded);
  // This also names a label that is out of range.
  const EncodedLabels encoded = encode_labels(session, std::move(labels), classes);
  return {encoded.classes, {context.device, encoded.of_rows}};
}

GrownTree train(const JobContext& context, const Problem& problem, Array& points,
                const Buffer<uint32_t>& labels, const std::vector<int64_t>& categorical) {
  DeviceStager stager(context);
  Attributes attributes(
      context.device, problem.rows, problem.own_columns(context.world), problem.are_categories,
      {labels.span().address(), problem.classes}, [&, slab = std::make_shared<BlockBuffer>()](Range columns) {
        const Box all = whole(points.description().shape);
        if (std::byte* const address = points.find_on_device(all)) {
          const Bytes cells(address, volume(all) * problem.type.bytes);
          return ColumnSlab{Points::of({cells, problem.type, problem.rows, problem.columns()}),
                            columns.begin};
        }
        *slab = {};
        *slab = {context.device, problem.type, problem.rows, columns.size()};
        stager.load(points, {{0, problem.rows}, columns}, slab->block().bytes().address());
        return ColumnSlab{Points::of(slab->block()), 0};
      });
  context.world.agree();
  if (problem.rules.algorithm == Algorithm::id3)
    tell_of_many_values(context, attributes, points.description(), categorical);
  return grow(context, problem, std::move(attributes));
}

}  // namespace rankwise::tree
