#include "src/io/arrow/arrow_cells.hpp"

#include <absl/time/time.h>
#include <arrow/extension_type.h>
#include <arrow/scalar.h>
#include <arrow/util/decimal.h>

#include "kernels/primitives/calendar.hpp"
#include "src/core/base/widening.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/strings.hpp"

namespace rankwise::io {
namespace {

using Type = arrow::Type;

constexpr int64_t seconds_of_day = 86'400;

const arrow::Array& stored_array(const arrow::Array& array) {
  return array.type_id() == Type::EXTENSION ? *static_cast<const arrow::ExtensionArray&>(array).storage()
                                            : array;
}

template <class Stored>
const Stored* raw_values(const arrow::Array& array) {
  return array.data()->GetValues<Stored>(1);
}

/// The nearest float64. Arrow's own conversion can be a place off.
template <class Decimal>
double nearest_double(const uint8_t* bytes, int32_t scale) {
  const Decimal decimal(bytes);
  if constexpr (sizeof(Decimal) <= 16) {
    const auto unscaled = static_cast<int64_t>(decimal.low_bits());
    if (scale >= 0 && scale <= 22 && Decimal(unscaled) == decimal && unscaled > -(int64_t{1} << 53) &&
        unscaled < int64_t{1} << 53) {
      double power = 1;
      for (int32_t place = 0; place < scale; ++place) power *= 10;
      return static_cast<double>(unscaled) / power;
    }
  }
  return parse_real(fmt::format("{}e{}", decimal.ToIntegerString(), -int64_t{scale})).value_or(std::nan(""));
}

template <class Decimal>
std::vector<double> decimal_values(const arrow::Array& array) {
  const auto& decimals = static_cast<const arrow::FixedSizeBinaryArray&>(array);
  const int32_t scale = static_cast<const arrow::DecimalType&>(*array.type()).scale();
  std::vector<double> values(array.length());
  for (int64_t row = 0; row < array.length(); ++row)
    values[row] = nearest_double<Decimal>(decimals.GetValue(row), scale);
  return values;
}

/// Calls `visit` with the values, in the type of C++ that holds them. Those of nulls mean nothing.
template <class Visit>
void with_values(const arrow::Array& array, const Visit& visit) {
  const auto computed = [&]<class T>(T (*value)(const arrow::Array&, int64_t)) {
    std::vector<T> values(array.length());
    for (int64_t row = 0; row < array.length(); ++row) values[row] = value(array, row);
    visit(std::as_const(values).data());
  };
  switch (array.type_id()) {
    case Type::INT8: return visit(raw_values<int8_t>(array));
    case Type::INT16: return visit(raw_values<int16_t>(array));
    case Type::INT32: return visit(raw_values<int32_t>(array));
    case Type::UINT8: return visit(raw_values<uint8_t>(array));
    case Type::UINT16: return visit(raw_values<uint16_t>(array));
    case Type::UINT32: return visit(raw_values<uint32_t>(array));
    case Type::UINT64: return visit(raw_values<uint64_t>(array));
    case Type::FLOAT: return visit(raw_values<float>(array));
    case Type::DOUBLE: return visit(raw_values<double>(array));
    case Type::DECIMAL32:
      return visit(static_cast<const double*>(decimal_values<arrow::Decimal32>(array).data()));
    case Type::DECIMAL64:
      return visit(static_cast<const double*>(decimal_values<arrow::Decimal64>(array).data()));
    case Type::DECIMAL128:
      return visit(static_cast<const double*>(decimal_values<arrow::Decimal128>(array).data()));
    case Type::DECIMAL256:
      return visit(static_cast<const double*>(decimal_values<arrow::Decimal256>(array).data()));
    case Type::NA: return computed(+[](const arrow::Array& /*all*/, int64_t /*row*/) { return uint8_t{0}; });
    case Type::BOOL:
      return computed(+[](const arrow::Array& all, int64_t row) -> uint8_t {
        return static_cast<const arrow::BooleanArray&>(all).Value(row) ? 1 : 0;
      });
    case Type::DURATION:
      return computed(+[](const arrow::Array& all, int64_t row) {
        constexpr std::array ticks_per_second{1.0, 1e3, 1e6, 1e9};
        return static_cast<double>(raw_values<int64_t>(all)[row]) /
               ticks_per_second.at(static_cast<const arrow::DurationType&>(*all.type()).unit());
      });
    case Type::HALF_FLOAT:
      return computed(+[](const arrow::Array& all, int64_t row) {
        return static_cast<float>(
            KeyFormat::of({ElementType::Kind::real, 2}).number(raw_values<uint16_t>(all)[row]));
      });
    default: return visit(raw_values<int64_t>(array));
  }
}

template <class Strings>
void visit_strings(const arrow::Array& array, const ArrowCells::VisitText& visit) {
  const auto& strings = static_cast<const Strings&>(array);
  const bool has_nulls = array.null_count() > 0;
  std::array<std::string_view, 1024> some;
  for (const Range rows : Range{0, array.length()}.pieces(some.size())) {
    for (int64_t row = rows.begin; row < rows.end; ++row) {
      const std::string_view text =
          has_nulls && array.IsNull(row) ? std::string_view() : strings.GetView(row);
      some[row - rows.begin] = text.data() == nullptr && array.IsValid(row) ? "" : text;
    }
    visit(std::span(some).first(rows.size()));
  }
}

/// Times as a column counts them.
class Clock {
 public:
  Clock(const arrow::DataType& type, const std::string& column) {
    if (type.id() != Type::TIMESTAMP) {
      ticks_ = type.id() == Type::DATE64 ? 1000 : 1;
      return;
    }
    const auto& stamps = static_cast<const arrow::TimestampType&>(type);
    for (int unit = 0; unit < stamps.unit(); ++unit) ticks_ *= 1000;
    const std::string& name = stamps.timezone();
    if (name.empty()) return;
    absl::Time midnight;
    if (name.find_first_of("+-") == 0 && absl::ParseTime("%Ez", name, &midnight, nullptr)) {
      zone_ = absl::FixedTimeZone(static_cast<int>(-absl::ToUnixSeconds(midnight)));
    } else if (name.find("..") != std::string::npos || name.front() == '/' ||
               name.find(':') != std::string::npos || name == "localtime" ||
               !absl::LoadTimeZone(name, &zone_.emplace())) {
      throw bad_input(
          "{} has the time zone {}, which this host does not know; install its database of zones, tzdata",
          column, excerpt(name));
    }
  }

  int64_t ticks_per_second() const { return ticks_; }
  bool has_zone() const { return zone_.has_value(); }
  int64_t universal(const arrow::Array& array, int64_t row) const {
    return array.type_id() == Type::DATE32 ? raw_values<int32_t>(array)[row] * seconds_of_day
                                           : floor_div(raw_values<int64_t>(array)[row], ticks_);
  }
  int64_t offset(int64_t universal) const {
    return zone_ ? zone_->At(absl::FromUnixSeconds(universal)).offset : 0;
  }

 private:
  int64_t ticks_ = 1;
  std::optional<absl::TimeZone> zone_;
};

}  // namespace

ArrowKind kind_of_type(const arrow::DataType& type) {
  const Type::type id = type.id();
  if (id == Type::DICTIONARY)
    return kind_of_type(*static_cast<const arrow::DictionaryType&>(type).value_type());
  if (id == Type::EXTENSION)
    return kind_of_type(*static_cast<const arrow::ExtensionType&>(type).storage_type());
  if (id == Type::NA) return ArrowKind::nulls;
  if (id == Type::BOOL) return ArrowKind::booleans;
  if (id == Type::UINT64) return ArrowKind::large_integers;
  if (arrow::is_integer(id)) return ArrowKind::integers;
  if (id == Type::FLOAT || id == Type::HALF_FLOAT) return ArrowKind::floats;
  if (id == Type::DOUBLE || id == Type::DURATION || arrow::is_decimal(id)) return ArrowKind::doubles;
  if (id == Type::TIMESTAMP || arrow::is_date(id)) return ArrowKind::times;
  const bool is_text = arrow::is_base_binary_like(id) || arrow::is_binary_view_like(id) ||
                       arrow::is_time(id) || id == Type::FIXED_SIZE_BINARY;
  return is_text ? ArrowKind::text : ArrowKind::unread;
}

ArrowCells::ArrowCells(std::string column, const std::vector<std::string>& missing)
    : column_(std::move(column)) {
  for (const std::string& item : missing) {
    if (const auto number = parse_number<long double>(item)) missing_numbers_.push_back(*number);
  }
}

template <class T>
void ArrowCells::numbers(const arrow::Array& array, T* to, int64_t stride, NumberFindings& found) const {
  if (array.type_id() == Type::EXTENSION) return numbers(stored_array(array), to, stride, found);
  if (array.type_id() == Type::DICTIONARY) {
    const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
    std::vector<T> values(coded.dictionary()->length());
    numbers(*coded.dictionary(), values.data(), 1, found);
    found.has_gap |= array.null_count() > 0;
    return for_each_index_of(coded, [&](int64_t row, int64_t index) {
      to[row * stride] = index < 0 ? arrow_gap<T>() : values[index];
    });
  }
  const int64_t rows = array.length();
  with_values(array, [&]<class Stored>(const Stored* values) {
    // Whether a value can fail to be a T, or be taken for a gap.
    constexpr bool is_wide = std::is_integral_v<Stored> && sizeof(Stored) == 8;
    const bool has_nulls = array.null_count() > 0;
    for (int64_t row = 0; row < rows; ++row) {
      if (has_nulls && array.IsNull(row)) {
        to[row * stride] = arrow_gap<T>();
        continue;
      }
      const T value = to[row * stride] = static_cast<T>(values[row]);
      if constexpr (is_wide && std::is_integral_v<T>) {
        if (value == arrow_gap<T>() && std::ranges::count(missing_numbers_, values[row]) == 0)
          found.has_marker = true;
        if (!std::in_range<T>(values[row])) found.has_rounded = true;
      } else if constexpr (is_wide) {
        if (!fits_float64(values[row])) found.has_rounded = true;
      }
    }
    found.has_gap |= has_nulls;
    for (const long double named : missing_numbers_) {
      const long double stored =
          std::is_integral_v<Stored>
              ? named
              : static_cast<std::conditional_t<sizeof(Stored) == 4, float, double>>(named);
      for (int64_t row = 0; row < rows; ++row) {
        if (values[row] != stored) continue;
        to[row * stride] = arrow_gap<T>();
        found.has_gap = true;
      }
    }
  });
}

template void ArrowCells::numbers(const arrow::Array&, int64_t*, int64_t, NumberFindings&) const;
template void ArrowCells::numbers(const arrow::Array&, uint64_t*, int64_t, NumberFindings&) const;
template void ArrowCells::numbers(const arrow::Array&, float*, int64_t, NumberFindings&) const;
template void ArrowCells::numbers(const arrow::Array&, double*, int64_t, NumberFindings&) const;

void ArrowCells::seconds(const arrow::Array& array, int64_t* to) const {
  if (array.type_id() == Type::EXTENSION) return seconds(stored_array(array), to);
  if (array.type_id() == Type::NA) return void(std::fill_n(to, array.length(), arrow_gap<int64_t>()));
  if (array.type_id() == Type::DICTIONARY) {
    const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
    std::vector<int64_t> values(coded.dictionary()->length());
    seconds(*coded.dictionary(), values.data());
    return for_each_index_of(coded, [&](int64_t row, int64_t index) {
      to[row] = index < 0 ? arrow_gap<int64_t>() : values[index];
    });
  }
  const Clock clock(*array.type(), column_);
  const bool has_nulls = array.null_count() > 0;
  constexpr int64_t most_seconds = int64_t{1} << 62;
  for (int64_t row = 0; row < array.length(); ++row) {
    const int64_t universal = std::clamp(clock.universal(array, row), -most_seconds, most_seconds);
    to[row] = has_nulls && array.IsNull(row) ? arrow_gap<int64_t>() : universal + clock.offset(universal);
  }
}

std::vector<std::string> ArrowCells::spell_times(const arrow::Array& array) const {
  const Clock clock(*array.type(), column_);
  std::vector<int64_t> local(array.length());
  seconds(array, local.data());
  std::vector<std::string> texts(array.length());
  for (int64_t row = 0; row < array.length(); ++row) {
    if (array.IsNull(row)) continue;
    const int64_t days = floor_div(local[row], seconds_of_day);
    const CalendarFields date = gregorian_fields(days);
    std::string& text = texts[row] = fmt::format("{:04}-{:02}-{:02}", date.year, date.month, date.day);
    if (array.type_id() != Type::TIMESTAMP) continue;
    const int64_t second = local[row] - days * seconds_of_day;
    const int64_t ticks = clock.ticks_per_second();
    const int64_t fraction = (raw_values<int64_t>(array)[row] % ticks + ticks) % ticks;
    // Midnight is its date, as pandas writes a column of dates.
    if (second == 0 && fraction == 0 && !clock.has_zone()) continue;
    text += fmt::format(" {:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
    if (fraction != 0) text += '.' + std::to_string(ticks + fraction).substr(1);
    if (const int64_t minutes = clock.offset(clock.universal(array, row)) / 60; clock.has_zone())
      text += fmt::format("{}{:02}:{:02}", minutes < 0 ? '-' : '+', std::abs(minutes) / 60,
                          std::abs(minutes) % 60);
  }
  return texts;
}

/// A missing one is empty.
std::vector<std::string> ArrowCells::spell(const arrow::Array& array) const {
  const ArrowKind kind = kind_of_type(*array.type());
  if (kind == ArrowKind::times) return spell_times(array);
  std::vector<std::string> texts(array.length());
  const auto spell_as = [&]<class T>(T gap) {
    std::vector<T> values(array.length());
    NumberFindings found;
    numbers(array, values.data(), 1, found);
    for (int64_t row = 0; row < array.length(); ++row) {
      const T value = values[row];
      if (std::isnan(value) || (value == gap && (array.IsNull(row) || !found.has_marker))) continue;
      // "-0" would be read as an integer, and lose its sign.
      texts[row] = kind == ArrowKind::booleans         ? (value != 0 ? "True" : "False")
                   : value == 0 && std::signbit(value) ? "-0.0"
                                                       : fmt::to_string(value);
    }
  };
  if (kind == ArrowKind::text) {
    for (int64_t row = 0; row < array.length(); ++row) {
      if (const auto cell = array.GetScalar(row); cell.ok() && array.IsValid(row))
        texts[row] = (*cell)->ToString();
    }
  } else if (kind == ArrowKind::floats || kind == ArrowKind::doubles) {
    spell_as(arrow_gap<double>());
  } else {
    kind == ArrowKind::large_integers ? spell_as(arrow_gap<uint64_t>()) : spell_as(arrow_gap<int64_t>());
  }
  return texts;
}

void ArrowCells::texts(const arrow::Array& array, const VisitText& visit) const {
  switch (array.type_id()) {
    case Type::EXTENSION: return texts(stored_array(array), visit);
    case Type::STRING:
    case Type::BINARY: return visit_strings<arrow::BinaryArray>(array, visit);
    case Type::LARGE_STRING:
    case Type::LARGE_BINARY: return visit_strings<arrow::LargeBinaryArray>(array, visit);
    case Type::STRING_VIEW:
    case Type::BINARY_VIEW: return visit_strings<arrow::BinaryViewArray>(array, visit);
    case Type::FIXED_SIZE_BINARY: return visit_strings<arrow::FixedSizeBinaryArray>(array, visit);
    default: break;
  }
  std::vector<std::string_view> cells(array.length());
  if (array.type_id() == Type::DICTIONARY) {
    const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
    std::vector<std::optional<std::string>> values;
    texts(*coded.dictionary(), [&](std::span<const std::string_view> some) {
      for (const std::string_view text : some)
        values.push_back(text.data() != nullptr ? std::optional<std::string>(text) : std::nullopt);
    });
    for_each_index_of(coded, [&](int64_t row, int64_t index) {
      if (index >= 0 && values[index]) cells[row] = *values[index];
    });
    return visit(cells);
  }
  const std::vector<std::string> spelt = spell(array);
  for (size_t row = 0; row < spelt.size(); ++row) {
    if (!spelt[row].empty()) cells[row] = spelt[row];
  }
  visit(cells);
}

void ArrowCells::require_text(std::string_view text) const {
  if (utf8_length(text) < text.size())
    throw bad_input("{} holds bytes that are no text in UTF-8, or have a NUL", column_);
}

}  // namespace rankwise::io
