#include "src/io/datasets/gaps.hpp"

#include <netcdf.h>

#include <fmt/ranges.h>
#include <cmath>

#include "kernels/primitives/missing.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/markers.hpp"
#include "src/io/text/numbers.hpp"

namespace rankwise::io {
namespace {

std::optional<long double> default_fill(ElementType type) {
  if (!type.is_integer()) return type.bytes > 2 ? std::optional(NC_FILL_DOUBLE) : std::nullopt;
  const bool is_signed = type.kind == ElementType::Kind::signed_integer;
  switch (type.bytes) {
    case 2: return is_signed ? NC_FILL_SHORT : NC_FILL_USHORT;
    case 4: return is_signed ? static_cast<long double>(NC_FILL_INT) : NC_FILL_UINT;
    case 8: return is_signed ? static_cast<long double>(NC_FILL_INT64) : NC_FILL_UINT64;
    default: return std::nullopt;
  }
}

bool counts_time(const std::string& units) {
  constexpr std::array durations{"days",         "hours",        "minutes",    "seconds",
                                 "milliseconds", "microseconds", "nanoseconds"};
  return are_time_units(units) || std::ranges::count(durations, units) > 0;
}

/// What a decimal such as -999.99 becomes in float64 if `number` is its float32, and the reverse.
double in_other_float_type(double number) {
  if (is_exact_integer(number) || !(std::fabs(number) <= std::numeric_limits<float>::max())) return number;
  const auto single = static_cast<float>(number);
  return single == number ? parse_real(fmt::to_string(single)).value_or(number) : single;
}

/// In steps of the stored values: how far the float32 of a packing can move an unpacked value.
double slack_of(const Packing& packing, double unpacked) {
  return std::min(0.25, 0x1p-22 * (std::fabs(unpacked - packing.offset) + std::fabs(packing.offset)) /
                            std::fabs(packing.scale));
}

std::optional<long double> stored_value_of(double unpacked, const Packing& packing, ElementType type) {
  const double stored = (unpacked - packing.offset) / packing.scale;
  if (!type.is_integer()) return stored;
  return std::fabs(stored - std::round(stored)) <= slack_of(packing, unpacked)
             ? std::optional(std::round(stored))
             : std::nullopt;
}

std::vector<long double> marker_numbers(const Dataset& dataset, const Array::Description& array,
                                        const ReadOptions& options) {
  std::vector<long double> numbers = dataset.attribute("_FillValue").as_numbers().numbers;

  if (array.type == type_of<int64_t> && counts_time(array.units)) numbers.push_back(missing_value<int64_t>());
  const Attribute missing = dataset.attribute("missing_value").as_numbers();
  numbers.insert(numbers.end(), missing.numbers.begin(), missing.numbers.end());
  for (const long double number :
       array.type == type_of<double> ? std::vector(numbers) : std::vector<long double>())
    numbers.push_back(in_other_float_type(static_cast<double>(number)));

  if (!array.packing) return numbers;

  std::vector<double> unpacked;
  for (const long double number : missing.numbers) {
    if (array.type.is_integer() && number != std::trunc(number))
      unpacked.push_back(static_cast<double>(number));
  }
  for (const std::string& text : options.missing) unpacked.push_back(parse_real(text).value_or(std::nan("")));
  for (const double value : unpacked) {
    if (const auto stored = stored_value_of(value, *array.packing, array.type)) numbers.push_back(*stored);
  }
  return numbers;
}

/// In stored values.
struct ValidRange {
  double least = -std::numeric_limits<double>::infinity();
  double most = std::numeric_limits<double>::infinity();
  std::string stated;

  static ValidRange of(const Dataset& dataset, const Array::Description& array) {
    ValidRange range;
    const auto narrow = [&](const char* name, size_t count, size_t index, bool is_upper) {
      const Attribute attribute = dataset.attribute(name).as_numbers();
      if (attribute.numbers.size() != count) return;
      auto bound = static_cast<double>(attribute.numbers[index]);
      if (index == 0) {
        const std::vector<float> shown(attribute.numbers.begin(), attribute.numbers.end());
        range.stated +=
            fmt::format("{}{} {}", range.stated.empty() ? "" : " and ", name, fmt::join(shown, ", "));
      }
      if (array.packing && array.type.is_integer() && attribute.is_real) {
        is_upper = is_upper == (array.packing->scale > 0);
        bound = (bound - array.packing->offset) / array.packing->scale +
                (is_upper ? 1 : -1) * slack_of(*array.packing, bound);
      } else if (!array.type.is_integer()) {
        bound = is_upper ? std::max(bound, in_other_float_type(bound))
                         : std::min(bound, in_other_float_type(bound));
      } else if (array.type != dataset.type && bound < 0) {
        bound += std::ldexp(1, static_cast<int>(8 * array.type.bytes));  // _Unsigned
      }
      is_upper ? range.most = std::min(range.most, bound) : range.least = std::max(range.least, bound);
    };
    narrow("valid_range", 2, 0, false);
    narrow("valid_range", 2, 1, true);
    narrow("valid_min", 1, 0, false);
    narrow("valid_max", 1, 0, true);
    return range;
  }

  /// An integer of `type` outside it, if there is one.
  std::optional<long double> invalid_integer(ElementType type) const {
    const long double values = std::ldexp(1.0L, static_cast<int>(8 * type.bytes));
    const long double lowest = type.kind == ElementType::Kind::signed_integer ? -values / 2 : 0;
    if (lowest < least) return lowest;
    return lowest + values - 1 > most ? std::optional(lowest + values - 1) : std::nullopt;
  }
};

class WithinRange final : public Array {
 public:
  WithinRange(ArrayPointer original, ValidRange range, bool makes_gaps)
      : Array(original->description()),
        original_(std::move(original)),
        range_(std::move(range)),
        makes_gaps_(makes_gaps) {}

  void read(const Box& box, std::byte* to, int threads) override {
    original_->read(box, to, threads);
    const KeyFormat format = description().key_format();
    StorageTypes::visit(format.storage_type(), [&]<class Storage>(Storage) {
      const std::span values(reinterpret_cast<Storage*>(to), volume(box));
      const auto gap = format.bits<Storage>(last_key<KeyOf<Storage>>);
      const auto is_outside = [&](Storage bits) {
        return (format.number(bits) < range_.least || format.number(bits) > range_.most) &&
               !format.is_missing(format.key(bits));
      };
      if (!may_have_outsiders(values, gap, threads)) return;
      if (makes_gaps_) return void(std::ranges::replace_if(values, is_outside, gap));
      const auto found = std::ranges::find_if(values, is_outside);
      if (found == values.end()) return;
      throw bad_input(
          "{} has values outside its {}; give --valid-range use if they are missing, or --valid-range ignore "
          "if the range is wrong",
          description().label, range_.stated);
    });
  }

 private:
  /// At the speed of memory, for the common types.
  template <class Storage>
  bool may_have_outsiders(std::span<Storage> values, Storage gap, int threads) const {
    int any = 1;
    const auto look = [&]<class T>(T) {
      if constexpr (sizeof(T) == sizeof(Storage)) {
        if (description().type != type_of<T>) return;
        const double least = range_.least;
        const double most = range_.most;
        const bool has_gap = description().key_format().can_be_missing();
        int found = 0;
#pragma omp parallel for simd num_threads(threads) reduction(|                     \
                                                             : found) if (parallel \
                                                                          : values.size() > 1 << 16)
        for (size_t index = 0; index < values.size(); ++index) {
          const auto value = static_cast<double>(std::bit_cast<T>(values[index]));
          found |= static_cast<int>(value < least || value > most) &
                   static_cast<int>(!has_gap || values[index] != gap);
        }
        any = found;
      }
    };
    std::apply([&](auto... types) { (look(types), ...); },
               std::tuple<int8_t, uint8_t, int16_t, uint16_t, int32_t, float, double>());
    return any != 0;
  }

  ArrayPointer original_;
  ValidRange range_;
  bool makes_gaps_;
};

}  // namespace

ArrayPointer with_gaps(ArrayPointer stored, const Dataset& dataset, const ReadOptions& options) {
  const Array::Description& array = stored->description();
  std::vector<long double> numbers = marker_numbers(dataset, array, options);
  const ValidRange range = options.uses_valid_range == false ? ValidRange{} : ValidRange::of(dataset, array);
  const auto invalid = array.type.is_integer() ? range.invalid_integer(array.type) : std::nullopt;
  const bool is_bounded = array.type.is_integer() ? invalid.has_value() : !range.stated.empty();
  if (invalid && options.uses_valid_range) numbers.push_back(*invalid);
  const bool wraps = array.type != dataset.type;
  const bool has_markers = Markers(array.type, numbers, options, wraps).remaining().has_value();
  if (const auto fill = default_fill(dataset.type);
      fill && dataset.attribute("_FillValue").as_numbers().numbers.empty() && dataset.is_netcdf())
    numbers.push_back(*fill);
  const Markers markers(array.type, numbers, options, wraps);
  Array::Description description = array;
  description.has_default_marker = !has_markers && markers.remaining();
  ArrayPointer found = marked(redescribed(std::move(stored), std::move(description)), markers);
  return is_bounded
             ? std::make_unique<WithinRange>(std::move(found), range, options.uses_valid_range.has_value())
             : std::move(found);
}

}  // namespace rankwise::io
