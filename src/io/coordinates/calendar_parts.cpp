#include "src/io/coordinates/calendar_parts.hpp"

#include "kernels/primitives/calendar.hpp"
#include "kernels/primitives/missing.hpp"
#include "kernels/runtime/error.hpp"
#include "rankwise/options.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/text/numbers.hpp"
#include "src/io/text/strings.hpp"

namespace rankwise::io {
namespace {

constexpr int64_t seconds_in_a_day = 86'400;

/// int64, of an array of 64-bit elements. What is missing stays so.
template <class From>
class MappedTimes final : public Array {
 public:
  MappedTimes(ArrayPointer original, std::function<int64_t(From)> map)
      : Array(as_integers(original->description())), original_(std::move(original)), map_(std::move(map)) {}

  void read(const Box& box, std::byte* to, int threads) override {
    original_->read(box, to, threads);
    const int64_t cells = volume(box);
#pragma omp parallel for num_threads(threads) if (cells > 1 << 14)
    for (int64_t cell = 0; cell < cells; ++cell) {
      From given{};
      std::memcpy(&given, to + cell * sizeof given, sizeof given);
      const int64_t mapped = is_missing(given) ? missing_value<int64_t>() : map_(given);
      std::memcpy(to + cell * sizeof mapped, &mapped, sizeof mapped);
    }
  }

 private:
  static Description as_integers(Description times) {
    times.type = type_of<int64_t>;
    times.marker = missing_value<int64_t>();
    times.units = times.calendar = "";
    return times;
  }

  ArrayPointer original_;
  std::function<int64_t(From)> map_;
};

}  // namespace

std::optional<PartName> PartName::parse(const std::string& text) {
  const size_t dot = text.rfind('.');
  if (dot == std::string::npos) return std::nullopt;
  const auto* const found = std::ranges::find(calendar_part_names, text.substr(dot + 1));
  if (found == calendar_part_names.end()) return std::nullopt;
  return PartName{text.substr(0, dot), static_cast<CalendarPart>(found - calendar_part_names.begin())};
}

std::optional<Calendar> calendar_of(const Array::Description& times) {
  const std::optional<TimeUnits> units = TimeUnits::parse(times.units, times.calendar);
  return units ? std::optional(units->calendar) : std::nullopt;
}

ArrayPointer decoded_seconds(ArrayPointer times) {
  const Array::Description& given = times->description();
  const std::optional<TimeUnits> units = TimeUnits::parse(given.units, given.calendar);
  if (!units) {
    throw bad_input(
        "{} has the units {}, and dates need such as 'days since 1950-01-01' in one of CF's calendars",
        given.label, excerpt(given.units));
  }
  const Instant epoch =
      Instant{day_number(units->calendar, {1970, 1, 1})} * seconds_in_a_day * nanoseconds_per_second;
  const auto seconds_of = [epoch](std::optional<Instant> instant) {
    constexpr Instant farthest = Instant{1} << 80;
    if (!instant || *instant < -farthest || *instant > farthest) return missing_value<int64_t>();
    return static_cast<int64_t>(floor_div(*instant - epoch, nanoseconds_per_second));
  };
  const ElementType type = common_type({given});
  ArrayPointer seconds;
  TypeSet<int64_t, double>::visit(type, [&]<class T>(T) {
    seconds = std::make_unique<MappedTimes<T>>(widened(std::move(times), type),
                                               [=](T count) { return seconds_of(units->decode(count)); });
  });
  return seconds;
}

ArrayPointer calendar_parts(ArrayPointer seconds, Calendar calendar, CalendarPart part) {
  if (part == CalendarPart::dayofweek && !has_weeks(calendar))
    throw bad_input("{} is in a model's calendar, which has no days of the week",
                    seconds->description().label);
  const int64_t epoch = day_number(calendar, {1970, 1, 1});
  return std::make_unique<MappedTimes<int64_t>>(std::move(seconds), [=](int64_t second) {
    const int64_t days = floor_div(second, seconds_in_a_day);
    return fields_of(calendar, epoch + days, (second - days * seconds_in_a_day) / 3600).part(part);
  });
}

std::function<std::string(int64_t)> spelling_of(CalendarPart part) {
  if (part == CalendarPart::season) return [](int64_t code) { return season_names.at(code); };
  if (part != CalendarPart::date) return {};
  return [](int64_t code) {
    const int64_t year = floor_div(code, 10000);
    return fmt::format("{:04}-{:02}-{:02}", year, (code - 10000 * year) / 100, (code - 10000 * year) % 100);
  };
}

std::optional<long double> part_spelt(CalendarPart part, const std::string& text) {
  if (part == CalendarPart::season) {
    const auto* const found =
        std::ranges::find_if(season_names, [&](const char* name) { return same_but_for_case(name, text); });
    return found == season_names.end() ? std::nullopt
                                       : std::optional<long double>(found - season_names.begin());
  }
  if (part != CalendarPart::date) return parse_real(text);
  if (text.size() != 10 || text[4] != '-' || text[7] != '-') return std::nullopt;
  return parse_integer(text.substr(0, 4) + text.substr(5, 2) + text.substr(8));
}

}  // namespace rankwise::io
