#include "src/io/text/timestamps.hpp"

#include <boost/algorithm/string/predicate.hpp>
#include <ctime>

#include "src/io/text/numbers.hpp"

namespace rankwise::io {
namespace {

constexpr int64_t day_seconds = 86'400;

/// Takes the fields of a timestamp from its front. After one that does not fit, it is no longer `good`.
struct FieldScanner {
  std::string_view rest;
  bool good = true;

  int64_t number(size_t least_digits, size_t most_digits) {
    int64_t value = 0;
    size_t digits = 0;
    for (; digits < std::min(most_digits, rest.size()) && static_cast<uint8_t>(rest[digits] - '0') < 10;
         ++digits)
      value = 10 * value + (rest[digits] - '0');
    good = good && digits >= least_digits;
    rest.remove_prefix(digits);
    return value;
  }

  /// Whether the next letter is one of these, which is then taken.
  template <class... Letters>
  bool takes(Letters... letters) {
    const bool is_there = !rest.empty() && ((rest.front() == letters) || ...);
    if (is_there) rest.remove_prefix(1);
    return is_there;
  }

  /// Of all that is left, which may be nothing.
  std::optional<int64_t> seconds_of_day() {
    if (rest.empty()) return good ? std::optional(0) : std::nullopt;
    good = good && takes('T', ' ', 't');
    int64_t hour = number(1, 2);
    const int64_t minute = takes(':') ? number(2, 2) : 0;
    const int64_t second = takes(':') ? number(2, 2) : 0;
    if (takes('.', ',')) number(1, 18);
    takes(' ');
    if (rest.size() == 2 && (boost::iequals(rest, "am") || boost::iequals(rest, "pm"))) {
      good = good && hour >= 1 && hour <= 12;
      hour = hour % 12 + (boost::iequals(rest, "pm") ? 12 : 0);
    } else if (takes('+', '-')) {
      number(2, 2);
      number(takes(':') ? 2 : 0, 2);
      good = good && rest.empty();
    } else {
      good = good && (rest.empty() || rest == "Z" || rest == "z" || rest == "UTC");
    }
    // A leap second stays in its minute.
    const int64_t seconds = 3600 * hour + 60 * minute + std::min<int64_t>(second, 59);
    return good && minute < 60 && second <= 60 && seconds <= day_seconds ? std::optional(seconds)
                                                                         : std::nullopt;
  }
};

std::optional<int64_t> seconds_at(Calendar calendar, Date date, std::optional<int64_t> of_day) {
  if (!of_day || date.month < 1 || date.month > 12 || date.day < 1 || date.day > 31) return std::nullopt;
  const int64_t day = day_number(calendar, date);
  if (date.day > 28 && date_of(calendar, day) != date) return std::nullopt;
  return (day - day_number(calendar, {1970, 1, 1})) * day_seconds + *of_day;
}

}  // namespace

std::optional<int64_t> iso_seconds(std::string_view text) {
  FieldScanner fields{text};
  Date date{fields.number(4, 4)};
  if (!fields.takes('-')) return std::nullopt;
  date.month = fields.number(2, 2);
  if (!fields.rest.empty()) date.day = fields.takes('-') ? fields.number(2, 2) : 0;
  return seconds_at(Calendar::proleptic_gregorian, date, fields.seconds_of_day());
}

std::optional<int64_t> year_last_seconds(std::string_view text, bool is_day_first) {
  FieldScanner fields{text};
  const int64_t first = fields.number(1, 2);
  const char mark = fields.rest.empty() ? ' ' : fields.rest.front();
  if (!fields.takes('/', '.', '-')) return std::nullopt;
  const int64_t second = fields.number(1, 2);
  if (!fields.takes(mark)) return std::nullopt;
  const Date date{fields.number(4, 4), is_day_first ? second : first, is_day_first ? first : second};
  return seconds_at(Calendar::proleptic_gregorian, date, fields.seconds_of_day());
}

std::optional<int64_t> formatted_seconds(std::string_view text, const std::string& format) {
  if (format == "%s") {  // strptime would take the host's zone.
    const std::optional<double> seconds = parse_real(text);
    return seconds && std::fabs(*seconds) < 0x1p53 ? std::optional(static_cast<int64_t>(std::floor(*seconds)))
                                                   : std::nullopt;
  }
  const std::string ended(text);
  std::tm time{};
  time.tm_mday = 1;
  const char* const end = strptime(ended.c_str(), format.c_str(), &time);
  if (end == nullptr) return std::nullopt;
  // strptime has no field for a fraction of a second.
  FieldScanner after{end};
  if ((format.ends_with("%S") || format.ends_with("%T")) && after.takes('.', ',')) after.number(1, 18);
  if (!after.good || !after.rest.empty()) return std::nullopt;
  return seconds_at(Calendar::proleptic_gregorian, {1900 + time.tm_year, 1 + time.tm_mon, time.tm_mday},
                    3600 * time.tm_hour + 60 * time.tm_min + std::min(time.tm_sec, 59));
}

std::optional<Range> seconds_of_period(std::string_view text, Calendar calendar) {
  FieldScanner fields{text};
  Date date{fields.number(4, 4)};
  Date next{date.year + 1};
  if (fields.takes('-')) {
    date.month = fields.number(2, 2);
    if (date.month < 12) next = {date.year, date.month + 1};
  }
  const bool has_day = fields.takes('-');
  if (has_day) date.day = fields.number(2, 2);
  const bool has_time = !fields.rest.empty();
  // The clock is the column's, so an offset would mean nothing.
  if (has_time && (!has_day || fields.rest.find_first_of("+-ZzU") != std::string_view::npos))
    return std::nullopt;
  const std::optional<int64_t> start = seconds_at(calendar, date, fields.seconds_of_day());
  if (!start) return std::nullopt;
  return Range{*start, has_time  ? *start + 1
                       : has_day ? *start + day_seconds
                                 : seconds_at(calendar, next, 0).value_or(*start)};
}

}  // namespace rankwise::io
