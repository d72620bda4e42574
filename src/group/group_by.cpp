#include "src/group/group_by.hpp"

#include <fmt/ranges.h>

#include "src/core/spill_log.hpp"
#include "src/group/spilled_groups.hpp"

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

/// Writes the keys and the statistics of a rank's groups.
struct GroupWriter {
  JobContext context;
  const Array::Description& values;
  const AxisLayout& along;
  const std::vector<Array*>& keys;
  const GroupOptions& options;
  KeyColumns key_columns{context, keys};

  int64_t group_bytes() const {
    return along.columns() * std::ssize(options.stats) * int64_t{sizeof(double)};
  }

  GroupKeys keys_of(const Groups& groups) const {
    return {groups.total, groups.rows_without_key, [this, &groups](const BoxSink& to) {
              const Buffer<uint64_t> own = groups.table.keys_of(groups.listing, {0, groups.own.size()});
              key_columns.write_from_device(to, groups.own, own.span());
            }};
  }

  void write_statistics(const Groups& groups, const BoxSink& sink) const {
    constexpr int64_t most_bytes = int64_t{256} << 20;
    const int64_t columns = along.columns();
    const int64_t at_once =
        std::max<int64_t>(1, std::min(most_bytes, context.device.memory_left() / 2) / group_bytes());
    DeviceStager stager(context);
    for (const Range part : groups.own.pieces(at_once)) {
      const GroupResults results =
          finish_groups(context, groups, part.shifted(-groups.own.begin), options.stats);
      if (results.overflow) {
        throw bad_input("{}: the sum of column {} {} does not fit int64; the mean would", values.label,
                        name_column(values, along.axis, *results.overflow % columns),
                        describe_group(keys, keys_of(groups), part.begin + *results.overflow / columns));
      }
      for (size_t index = 0; index < options.stats.size(); ++index) {
        const Block& array = results.arrays[index].block();
        stager.store(array.bytes().address(), with_axis(whole(along.other_axes()), 0, part),
                     array.type().bytes, sink, index);
      }
    }
  }
};

/// Keeps what a sink is given, until the size of the whole result is known.
class HeldResult {
 public:
  /// With the type of each dataset.
  HeldResult(const JobContext& context, std::vector<ElementType> types)
      : log_(context), types_(std::move(types)) {}

  BoxSink sink() {
    return {[this](size_t dataset, const Box& box, const std::byte* cells) {
      const int64_t bytes = volume(box) * types_[dataset].bytes;
      std::byte* const place = log_.append(bytes);
      std::copy_n(cells, bytes, place);
      parts_.push_back({dataset, box, place});
    }};
  }

  void replay(const BoxSink& to) const {
    for (const auto& [dataset, box, cells] : parts_) {
      to.from_host(dataset, box, cells);
      log_.page_out();
    }
  }

 private:
  struct Part {
    size_t dataset;
    Box box;
    const std::byte* cells;
  };

  SpillLog log_;
  std::vector<ElementType> types_;
  std::vector<Part> parts_;
};

}  // namespace

void group_by(const JobContext& context, Array& values, const AxisLayout& along,
              const std::vector<Array*>& keys, const GroupOptions& options, const GroupSink& sink) {
  const GroupWriter writer{context, values.description(), along, keys, options};
  std::optional<HeldResult> held_keys;
  std::optional<HeldResult> held_statistics;
  GroupKeys of_parts{.write = [&](const BoxSink& to) { held_keys->replay(to); }};
  const auto start = [&] {
    std::vector<ElementType> types(keys.size());
    std::ranges::transform(keys, types.begin(), [](const Array* key) { return key->description().type; });
    held_keys.emplace(context, std::exchange(types, {}));
    for (const Statistic statistic : options.stats)
      types.push_back(result_type(statistic, values.description().type));
    held_statistics.emplace(context, types);
  };
  const auto hold = [&](const Groups& part) {
    of_parts.total = part.total;
    of_parts.rows_without_key = part.rows_without_key;
    writer.keys_of(part).write(held_keys->sink());
    writer.write_statistics(part, held_statistics->sink());
  };
  const std::optional<Groups> groups =
      groups_of_array(context, values, along, writer.key_columns.array(), tracking_for(options.stats),
                      writer.group_bytes() + int64_t{sizeof(uint64_t)}, {start, hold});
  const Device::Unplanned unplanned(context.device, "the table of groups");
  announce_groups(context.logger, sink.take_keys, groups ? writer.keys_of(*groups) : of_parts);
  return groups ? writer.write_statistics(*groups, sink.statistics)
                : held_statistics->replay(sink.statistics);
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
