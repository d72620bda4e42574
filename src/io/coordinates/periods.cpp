#include "src/io/coordinates/periods.hpp"

#include <regex>

#include "kernels/runtime/error.hpp"
#include "src/io/arrays/array_views.hpp"

namespace rankwise::io {
namespace {

/// A month or day that is not given is that of `otherwise`.
std::optional<Date> parse_date(const std::string& text, Date otherwise) {
  static const std::regex form(R"((\d{1,6})(?:-(\d\d?)(?:-(\d\d?))?)?)");
  std::smatch parts;
  if (text.size() > 12 || !std::regex_match(text, parts, form)) return std::nullopt;
  const auto part = [&](int index, int64_t instead) {
    return parts[index].matched ? std::stoll(parts.str(index)) : instead;
  };
  const Date date{part(1, 0), part(2, otherwise.month), part(3, otherwise.day)};
  if (date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31) return std::nullopt;
  const bool exists = date.day < 31 || !parts[3].matched ||
                      date_of(Calendar::noleap, day_number(Calendar::noleap, date)) == date;
  return exists ? std::optional(date) : std::nullopt;
}

}  // namespace

std::optional<Period> parse_period(const std::string& text) {
  const size_t colon = text.find(':');
  const std::string first = text.substr(0, colon);
  const std::string last = colon == std::string::npos ? first : text.substr(colon + 1);
  const Period period{parse_date(first, {0, 1, 1}), parse_date(last, {0, 12, 31})};
  if (text.empty() || first.empty() == period.first.has_value() || last.empty() == period.last.has_value() ||
      (period.first && !period.contains(*period.first)))
    return std::nullopt;
  return period;
}

Date date_at(Calendar calendar, Instant instant) {
  constexpr Instant farthest = Instant{1} << 40;
  return date_of(calendar, static_cast<int64_t>(std::clamp(
                               floor_div(instant, 86'400 * nanoseconds_per_second), -farthest, farthest)));
}

std::optional<int64_t> axis_of_dates(const Array::Description& array) {
  const auto has_dates = [](const Axis& axis) {
    return axis.coordinate &&
           TimeUnits::parse(axis.coordinate->attribute("units"), axis.coordinate->attribute("calendar"));
  };
  const auto found = std::ranges::find_if(array.axes, has_dates);
  return found == array.axes.end() ? std::nullopt : std::optional(found - array.axes.begin());
}

ArrayPointer within_period(ArrayPointer array, const Period& period) {
  const Array::Description& own = array->description();
  const std::optional<int64_t> axis = axis_of_dates(own);
  const std::optional<Times> times =
      axis ? Times::of(own.axes[*axis].coordinate.value_or(Coordinate())) : std::nullopt;
  if (!axis || !times)
    throw bad_input(
        "--time needs an axis whose coordinate has dates, in units such as 'days since 1950-01-01', and {} "
        "has none",
        own.label);
  std::vector<int64_t> steps;
  for (int64_t step = 0; const std::optional<Instant>& instant : times->instants) {
    if (instant && period.contains(date_at(times->units.calendar, *instant))) steps.push_back(step);
    ++step;
  }
  if (steps.empty()) {
    const auto span = times->span();
    throw bad_input("{} has no step within --time{}", own.label,
                    span
                        ? fmt::format("; it runs from {} to {}", describe(times->units.calendar, span->first),
                                      describe(times->units.calendar, span->second))
                        : "");
  }
  const Range kept{steps.front(), steps.back() + 1};
  if (kept.size() != std::ssize(steps))
    throw bad_input(
        "the steps of {} are not in order, so --time would not be one stretch of them; use --where",
        own.label);
  return kept.size() == own.shape[*axis] ? std::move(array) : sliced(std::move(array), *axis, kept);
}

}  // namespace rankwise::io
