#include "src/io/coordinates/cf_time.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <map>
#include <regex>

#include "src/io/text/numbers.hpp"

namespace rankwise::io {
namespace {

constexpr int64_t nanoseconds_per_day = 86'400 * nanoseconds_per_second;

std::optional<int64_t> step_named(std::string name, Calendar calendar) {
  constexpr int64_t second = nanoseconds_per_second;
  static const std::map<std::string, int64_t> steps{{"nanosecond", 1},
                                                    {"ns", 1},
                                                    {"microsecond", 1'000},
                                                    {"microsec", 1'000},
                                                    {"us", 1'000},
                                                    {"millisecond", 1'000'000},
                                                    {"millisec", 1'000'000},
                                                    {"msec", 1'000'000},
                                                    {"ms", 1'000'000},
                                                    {"second", second},
                                                    {"sec", second},
                                                    {"s", second},
                                                    {"minute", 60 * second},
                                                    {"min", 60 * second},
                                                    {"hour", 3'600 * second},
                                                    {"hr", 3'600 * second},
                                                    {"h", 3'600 * second},
                                                    {"day", nanoseconds_per_day},
                                                    {"d", nanoseconds_per_day},
                                                    {"week", 7 * nanoseconds_per_day}};
  if (!steps.contains(name) && name.ends_with('s')) name.pop_back();
  if (name == "month" && calendar == Calendar::days_360) return 30 * nanoseconds_per_day;
  if (name == "common_year") return 365 * nanoseconds_per_day;
  return steps.contains(name) ? std::optional(steps.at(name)) : std::nullopt;
}

}  // namespace

std::optional<Calendar> calendar_named(const std::string& name) {
  static const std::map<std::string, Calendar> calendars{
      {"", Calendar::standard},
      {"standard", Calendar::standard},
      {"gregorian", Calendar::standard},
      {"proleptic_gregorian", Calendar::proleptic_gregorian},
      {"tai", Calendar::proleptic_gregorian},
      {"julian", Calendar::julian},
      {"noleap", Calendar::noleap},
      {"365_day", Calendar::noleap},
      {"all_leap", Calendar::all_leap},
      {"366_day", Calendar::all_leap},
      {"360_day", Calendar::days_360}};
  const auto found = calendars.find(boost::to_lower_copy(name));
  return found != calendars.end() ? std::optional(found->second) : std::nullopt;
}

std::string describe(Calendar calendar, Instant instant) {
  const Instant day = floor_div(instant, nanoseconds_per_day);
  constexpr Instant farthest_day = Instant{1} << 50;
  if (day > farthest_day || day < -farthest_day) return "a time beyond all dates";
  const Date date = date_of(calendar, static_cast<int64_t>(day));
  const auto rest = static_cast<int64_t>(instant - day * nanoseconds_per_day);
  const int64_t seconds = rest / nanoseconds_per_second;
  std::string text = rankwise::describe(date);
  if (rest != 0) text += fmt::format(" {:02}:{:02}:{:02}", seconds / 3'600, seconds / 60 % 60, seconds % 60);
  if (rest % nanoseconds_per_second == 0) return text;
  text += fmt::format(".{:09}", rest % nanoseconds_per_second);
  return text.erase(text.find_last_not_of('0') + 1);
}

bool agree_from(Calendar a, Calendar b, Instant earliest) {
  const auto is_gregorian = [](Calendar each) {
    return each == Calendar::standard || each == Calendar::proleptic_gregorian;
  };
  return a == b || (is_gregorian(a) && is_gregorian(b) &&
                    earliest >= Instant{first_gregorian_day} * nanoseconds_per_day);
}

std::optional<TimeUnits> TimeUnits::parse(const std::string& units, const std::string& calendar_name) {
  static const std::regex form(
      R"( *(\w+) +since +(([-+]?\d{1,9})(?:-(\d\d?)(?:-(\d\d?))?)?(?:(?: +|T)(\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)?)"
      R"( *(?:Z|UTC|GMT)? *(?:([-+])?(\d\d?):?(\d\d)?)?) *)",
      std::regex::icase);
  constexpr size_t longest_units = 200;
  const std::optional<Calendar> calendar = calendar_named(calendar_name);
  std::smatch parts;
  if (!calendar || units.size() > longest_units || !std::regex_match(units, parts, form)) return std::nullopt;
  const auto number = [&](int part, int64_t otherwise) {
    return parse_integer(parts.str(part)).value_or(otherwise);
  };
  const std::optional<int64_t> step = step_named(boost::to_lower_copy(parts.str(1)), *calendar);
  const Date date{number(3, 0), number(4, 1), number(5, 1)};
  if (!step || date.month < 1 || date.month > 12 || date_of(*calendar, day_number(*calendar, date)) != date)
    return std::nullopt;
  const int64_t zone = (parts.str(9) == "-" ? -1 : 1) * (60 * number(10, 0) + number(11, 0));
  const int64_t minutes = 60 * number(6, 0) + number(7, 0) - zone;
  const int64_t within_day = 60 * minutes * nanoseconds_per_second +
                             std::llround(parse_real(parts.str(8)).value_or(0) * nanoseconds_per_second);
  return TimeUnits{*calendar, *step, Instant{day_number(*calendar, date)} * nanoseconds_per_day + within_day,
                   parts.str(1), parts.str(2)};
}

std::optional<Instant> TimeUnits::decode(double count) const {
  if (!(std::fabs(count) < 0x1p63)) return std::nullopt;
  const double whole = std::floor(count);
  const int64_t resolution = std::min<int64_t>(step, 1'000);
  const int64_t ticks = step / resolution;
  return decode(static_cast<int64_t>(whole)) +
         Instant{std::llround((count - whole) * static_cast<double>(ticks))} * resolution;
}

double TimeUnits::encode(Instant instant) const {
  const Instant whole = floor_div(instant - origin, step);
  return static_cast<double>(static_cast<long double>(whole) +
                             static_cast<long double>(instant - origin - whole * step) / step);
}

}  // namespace rankwise::io
