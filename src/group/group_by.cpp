#include "src/group/group_by.hpp"

#include <fmt/ranges.h>

namespace rankwise::group {
namespace {

/// For a message, of one of this rank's groups.
std::string describe_group(const std::vector<Array*>& keys, const GroupKeys& found, int64_t group) {
  if (!std::ranges::all_of(keys, [](Array* key) { return key->description().names.value != nullptr; }))
    return fmt::format("in group {}", group);
  std::vector<std::string> parts;
  found.write({[&](size_t column, const Box& groups, const std::byte* values) {
    const Array::Description& key = keys[column]->description();
    parts.push_back(name_column(key, 0, 0) + " = " +
                    key.names.value(values + (group - groups.front().begin) * key.type.bytes));
  }});
  return fmt::format("where {}", fmt::join(parts, ", "));
}

}  // namespace

void group_by(const JobContext& context, Array& values, const AxisLayout& along,
              const std::vector<Array*>& keys, const GroupOptions& options, const GroupSink& sink) {
  const KeyColumns key_columns(context, keys);
  const Groups groups =
      groups_of_array(context, values, along, key_columns.array(), tracking_for(options.stats));
  const Device::Unplanned unplanned(context.device, "the table of groups");
  const auto write_keys = [&](const BoxSink& to) {
    const Buffer<uint64_t> own = groups.table.keys_of(groups.listing, {0, groups.own.size()});
    key_columns.write_from_device(to, groups.own, own.span());
  };
  const GroupKeys found{groups.own, groups.total, groups.rows_without_key, write_keys};
  announce_groups(context.logger, sink.take_keys, found);

  constexpr int64_t most_bytes = int64_t{256} << 20;
  const int64_t columns = along.columns();
  const int64_t group_bytes = columns * std::ssize(options.stats) * int64_t{sizeof(double)};
  const int64_t at_once =
      std::max<int64_t>(1, std::min(most_bytes, context.device.memory_left() / 2) / group_bytes);
  DeviceStager stager(context);
  for (const Range part : groups.own.pieces(at_once)) {
    const GroupResults results =
        finish_groups(context, groups, part.shifted(-groups.own.begin), options.stats);
    if (results.overflow) {
      const int64_t group = part.begin + *results.overflow / columns;
      throw bad_input("{}: the sum of column {} {} does not fit int64; the mean would",
                      values.description().label,
                      name_column(values.description(), along.axis, *results.overflow % columns),
                      describe_group(keys, found, group));
    }
    for (size_t index = 0; index < options.stats.size(); ++index) {
      const Block& array = results.arrays[index].block();
      stager.store(array.bytes().address(), with_axis(whole(along.other_axes()), 0, part), array.type().bytes,
                   sink.statistics, index);
    }
  }
}

std::string describe_plan(const JobContext& context, const Array::Description& values,
                          const AxisLayout& along, const GroupOptions& options) {
  const TableKind kind{values.key_format(), along.columns(), tracking_for(options.stats)};
  const int64_t least = kind.least_slot_bytes();
  const int64_t memory = context.device.memory_limit();
  if (least > memory) {
    throw out_of_resources("one group of {} needs {} or more on a rank, which has {}",
                           counted(along.columns(), "column"), readable_bytes(least),
                           readable_bytes(memory)) |
        more_memory();
  }
  return fmt::format(
      "{} of {}; a rank takes up to {}, in batches\neach group takes {} or more, of the {} on a rank\n",
      counted(along.columns(), "column"), counted(along.rows(), "row"),
      counted(along.most_rows(context.world), "row"), readable_bytes(least), readable_bytes(memory));
}

}  // namespace rankwise::group
