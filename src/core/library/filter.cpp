#include "src/core/library/filter.hpp"

#include "kernels/primitives/calendar.hpp"
#include "kernels/primitives/filter.hpp"
#include "kernels/primitives/missing.hpp"
#include "src/core/computed_array.hpp"

namespace rankwise {
namespace {

/// Exactly, and unpacked.
long double value_of_key(const Array::Description& array, const KeyFormat& format, uint64_t key) {
  if (array.packing) return array.packing->unpack(format.value(key));
  if (!array.type.is_integer() || array.type.bytes < 8) return format.value(key);
  const auto bits = format.bits<uint64_t>(key);
  return array.type == type_of<int64_t> ? static_cast<long double>(static_cast<int64_t>(bits)) : bits;
}

/// As a column of floats would store it.
long double rounded_for(const Array::Description& array, long double number) {
  if (array.packing || array.type == type_of<double>) return static_cast<double>(number);
  if (array.type == type_of<float>) return static_cast<float>(number);
  if (array.type.is_integer() || number == 0 || std::isinf(number)) return number;
  const int last_place = std::max(std::ilogb(number) - KeyFormat::fraction_bits(array.type), -24);
  return std::ldexp(std::nearbyint(std::ldexp(number, -last_place)), last_place);
}

KeyTest key_test(const Array::Description& array, const Condition& condition) {
  const KeyFormat format = array.key_format(array.packing && array.packing->scale < 0);
  // The keys of values are a run: all but the NaNs at both ends, or the marker's place at the top.
  const int128 first = array.type.is_integer() ? 0 : format.hole_size / 2;
  const int128 end = (int128{1} << (8 * array.type.bytes)) - (format.hole_size - first);
  const auto first_key = [&](auto is_reached) {
    int128 low = first;
    for (int128 high = end; low < high;) {
      const int128 middle = (low + high) / 2;
      is_reached(value_of_key(array, format, static_cast<uint64_t>(middle))) ? high = middle
                                                                             : low = middle + 1;
    }
    return low;
  };
  const long double lowest = rounded_for(array, condition.value);
  const long double highest = rounded_for(array, condition.last.value_or(condition.value));
  const int128 reached = first_key([&](long double value) { return value >= lowest; });
  const int128 above = first_key([&](long double value) { return value > highest; });

  using enum Comparison;
  const Comparison how = condition.comparison;
  const int128 begin = how == less || how == less_equal ? first : how == greater ? above : reached;
  const int128 stop = how == greater || how == greater_equal ? end : how == less ? reached : above;
  if (begin >= stop) return {.format = format, .is_outside = how == not_equal};
  return {format, static_cast<uint64_t>(begin), static_cast<uint64_t>(stop - 1), how == not_equal};
}

Array::Description with_marker(Array::Description array) {
  if (array.key_format().can_be_missing()) return array;
  if (array.type != type_of<uint64_t>) array.type = type_of<int64_t>;
  array.marker =
      array.type == type_of<int64_t> ? static_cast<uint64_t>(missing_value<int64_t>()) : ~uint64_t{0};
  return array;
}

class MaskedArray final : public ComputedArray {
 public:
  /// It has the shape [rows], or the axes of the values, of which some may have just one index.
  struct Test {
    ArrayPointer array;
    KeyTest keys;
  };

  MaskedArray(const JobContext& context, ArrayPointer values, std::vector<Test> tests)
      : ComputedArray(context, with_marker(values->description())),
        values_(std::move(values)),
        tests_(std::move(tests)) {}

 private:
  Needs needs() const override {
    int64_t bytes = 1 + values_->description().type.bytes;
    for (const Test& test : tests_)
      bytes += (test.array->description().shape == description().shape ? 1 : 2) * test.keys.format.type.bytes;
    return {.bytes_per_cell = bytes, .allocations = 3 + 2 * std::ssize(tests_)};
  }

  void compute(Workspace& workspace, const Box& box, std::byte* to) override {
    Stream& stream = workspace.stream();
    const Span<uint8_t> has_failed = workspace.take<uint8_t>(volume(box));
    const Span<uint32_t> clash = workspace.take<uint32_t>(1);
    stream.zero(has_failed.as<std::byte>());
    stream.zero(clash.as<std::byte>());
    for (const Test& test : tests_)
      mark_failures(stream, workspace.spread(*test.array, box, description().row_axis), test.keys,
                    has_failed);
    const KeyFormat given = values_->description().key_format();
    mask_failures(stream, workspace.load(*values_, box), given, has_failed, to, description().key_format(),
                  clash);
    if (!given.can_be_missing() && given.type.bytes == 8 && stream.download(clash).front() != 0) {
      throw bad_input("{} has {}, which cannot be told from a value that is left out; name it as missing",
                      description().label, given.type == type_of<int64_t> ? "-2^63" : "2^64 - 1");
    }
  }

  ArrayPointer values_;
  std::vector<Test> tests_;
};

class ZeroKeys final : public ComputedArray {
 public:
  ZeroKeys(const JobContext& context, Description description)
      : ComputedArray(context, std::move(description)) {}

 private:
  Needs needs() const override { return {}; }
  void compute(Workspace& workspace, const Box& box, std::byte* to) override {
    workspace.stream().zero({to, volume(box) * description().type.bytes});
  }
};

class CalendarParts final : public ComputedArray {
 public:
  CalendarParts(const JobContext& context, ArrayPointer times, CalendarKey key)
      : ComputedArray(context, of_parts(times->description())), times_(std::move(times)), key_(key) {}

 private:
  static Description of_parts(Description times) {
    times.marker = missing_value<int64_t>();
    return times;
  }

  Needs needs() const override { return {.bytes_per_cell = sizeof(int64_t), .allocations = 1}; }
  void compute(Workspace& workspace, const Box& box, std::byte* to) override {
    find_calendar_parts(workspace.stream(), workspace.load(*times_, box), times_->description().key_format(),
                        key_, {reinterpret_cast<int64_t*>(to), volume(box)});
  }

  ArrayPointer times_;
  CalendarKey key_;
};

/// Ranks pass on the rows of views from memory, so those are computed at once.
void replace_by(Session& session, InputArray& input, ArrayPointer computed) {
  input.array = std::move(computed);
  if (!input.description().is_confined) return;
  const JobContext context = session.context();
  const Box own = input.box_of(input.own_rows);
  auto held = PatchArray::allocate(context.stream(), input.description(), {own}, input.location);
  std::byte* const address = held->patches().front().address;
  if (input.location == Location::gpu) {
    DeviceStager stager(context);
    stager.load(*input.array, own, address);
    context.stream().synchronize();
  } else if (volume(own) > 0) {
    input.array->read(own, address, context.stream().threads());
  }
  input.array = std::move(held);
}

std::vector<MaskedArray::Test> open_tests(Session& session, const InputArray& values,
                                          const std::vector<Condition>& conditions) {
  std::vector<MaskedArray::Test> tests;
  for (const Condition& condition : conditions) {
    InputArray tested =
        InputArray::of_rows(session, condition.values, fmt::format("condition {}", tests.size()));
    const Array::Description& own = tested.description();
    if (std::isnan(condition.value) || !(condition.last.value_or(condition.value) >= condition.value))
      throw wrong_usage("{}: it is compared with NaN, or with a range that is empty", own.label);
    tested.require_to_go_with(values);
    const KeyTest keys = key_test(own, condition);
    tests.push_back({std::move(tested.array), keys});
  }
  return tests;
}

}  // namespace

std::string describe(const Filter& filter) {
  std::string text;
  for (const auto* conditions : {&filter.where, &filter.mask}) {
    for (const Condition& each : *conditions) {
      text += fmt::format(", {} {} {} to {}", conditions == &filter.where ? "where" : "mask",
                          name_of(each.comparison), each.value, each.last.value_or(each.value));
    }
  }
  return text;
}

void mask_values(Session& session, InputArray& values, const std::vector<Condition>& conditions) {
  std::vector<MaskedArray::Test> tests = open_tests(session, values, conditions);
  replace_by(session, values,
             std::make_unique<MaskedArray>(session.context(), std::move(values.array), std::move(tests)));
}

InputArray passing_rows(Session& session, const InputArray& values,
                        const std::vector<Condition>& conditions) {
  Array::Description keys{.label = values.description().label,
                          .name = "",
                          .shape = {values.rows()},
                          .type = type_of<uint32_t>,
                          .marker = ~uint32_t{0}};
  if (!conditions.empty()) {
    keys.shards = values.description().shards;
    keys.is_confined = values.description().is_confined;
  }
  InputArray rows{std::make_unique<ZeroKeys>(session.context(), keys), values.own_rows, values.location};
  if (!conditions.empty()) mask_values(session, rows, conditions);
  return rows;
}

void mask_filtered(Session& session, InputArray& values, const Filter& filter) {
  std::vector<Condition> all = filter.where;
  all.insert(all.end(), filter.mask.begin(), filter.mask.end());
  if (!all.empty()) mask_values(session, values, all);
}

void require_ticks(const Array::Description& times, int64_t ticks_per_day) {
  constexpr int64_t most_ticks = std::numeric_limits<int64_t>::max() / 24;
  if (times.type != type_of<int64_t> || times.packing || ticks_per_day < 1 || ticks_per_day > most_ticks)
    throw wrong_usage("{}: times are int64, and a day has from 1 to {} of their ticks", times.label,
                      most_ticks);
}

void take_calendar_part(Session& session, InputArray& times, CalendarKey key) {
  require_ticks(times.description(), key.ticks_per_day);
  replace_by(session, times, std::make_unique<CalendarParts>(session.context(), std::move(times.array), key));
}

}  // namespace rankwise
