#include "src/io/coordinates/coordinates.hpp"

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <cmath>
#include <numeric>

#include "kernels/primitives/missing.hpp"

namespace rankwise::io {
namespace {

/// Two coordinates as numbers on one scale.
class CommonScale {
 public:
  /// None if they are of kinds that cannot meet.
  static std::optional<CommonScale> of(const Coordinate& a, const Coordinate& b, Role role) {
    const std::optional<Times> first = Times::of(a);
    const std::optional<Times> second = Times::of(b);
    if (first && second) {
      if (!first->shares_calendar_with(*second)) return std::nullopt;
      return CommonScale{seconds_of(*first), seconds_of(*second), 0, 0.5};
    }
    const auto are_text = [](const Coordinate& each) {
      return std::holds_alternative<std::vector<std::string>>(each.values);
    };
    if (are_text(a) != are_text(b)) return std::nullopt;
    if (are_text(a)) return CommonScale{ranks_of(a, b), ranks_of(b, b)};
    const bool count_time = are_time_units(a.attribute("units")) && are_time_units(b.attribute("units"));
    if (count_time && a.attribute("units") != b.attribute("units")) return std::nullopt;
    CommonScale found{exactly(a.values), exactly(b.values)};
    found.wraps = role == Role::longitude;
    if (std::holds_alternative<std::vector<double>>(a.values) ||
        std::holds_alternative<std::vector<double>>(b.values)) {
      found.relative = 0x1p-23L;
      // Sums of steps miss zero by a little.
      for (const long double point : found.known) {
        if (std::fabs(point) < 1e12) found.absolute = std::max(found.absolute, 0x1p-40L * std::fabs(point));
      }
    }
    return found;
  }

  bool meet(long double x, long double y) const {
    if (x == y || (std::isnan(x) && std::isnan(y))) return true;
    return std::isfinite(x - y) &&
           distance(x, y) <= std::max(absolute, relative * std::max(std::fabs(x), std::fabs(y)));
  }
  long double distance(long double x, long double y) const {
    return std::fabs(wraps ? std::remainder(x - y, 360.0L) : x - y);
  }
  long double position(long double x) const { return wraps ? x - 360 * std::floor(x / 360) : x; }

  std::vector<long double> wanted;
  std::vector<long double> known;
  long double relative = 0;
  long double absolute = 0;
  bool wraps = false;

 private:
  static std::vector<long double> exactly(const Column& column) {
    if (const auto* const integers = std::get_if<std::vector<int64_t>>(&column))
      return {integers->begin(), integers->end()};
    const auto& reals = std::get<std::vector<double>>(column);
    return {reals.begin(), reals.end()};
  }

  static std::vector<long double> seconds_of(const Times& times) {
    std::vector<long double> seconds;
    for (const std::optional<Instant>& instant : times.instants)
      seconds.push_back(instant ? static_cast<long double>(*instant) / nanoseconds_per_second
                                : std::nanl(""));
    return seconds;
  }

  /// A number for each text of `all`, and -1 for any other.
  static std::vector<long double> ranks_of(const Coordinate& some, const Coordinate& all) {
    std::map<std::string_view, int64_t> ranks;
    for (const std::string& text : std::get<std::vector<std::string>>(all.values))
      ranks.emplace(text, ranks.size());
    std::vector<long double> found;
    for (const std::string& text : std::get<std::vector<std::string>>(some.values))
      found.push_back(ranks.contains(text) ? ranks.at(text) : -1);
    return found;
  }
};

}  // namespace

Role role_of(const std::string& name, const Attributes& attributes) {
  const auto text = [&](const char* attribute) {
    return attributes.contains(attribute) ? boost::to_lower_copy(attributes.at(attribute)) : "";
  };
  const std::string units = text("units");
  if (are_time_units(units)) return Role::time;
  if (units.starts_with("degree") && (units.ends_with("north") || units.ends_with('n')))
    return Role::latitude;
  if (units.starts_with("degree") &&
      (units.ends_with("east") || units.ends_with("_e") || units == "degreese"))
    return Role::longitude;
  if (!units.empty() && !units.starts_with("deg")) return Role::none;
  for (const std::string& word : {text("standard_name"), boost::to_lower_copy(name)}) {
    if (word == "lat" || word == "latitude") return Role::latitude;
    if (word == "lon" || word == "longitude") return Role::longitude;
  }
  return Role::none;
}

std::optional<Times> Times::of(const Coordinate& coordinate) {
  if (!are_time_units(coordinate.attribute("units"))) return std::nullopt;
  const auto units = TimeUnits::parse(coordinate.attribute("units"), coordinate.attribute("calendar"));
  if (!units || std::holds_alternative<std::vector<std::string>>(coordinate.values)) return std::nullopt;
  Times times{*units, {}};
  std::visit(
      [&]<class T>(const std::vector<T>& counts) {
        if constexpr (std::is_arithmetic_v<T>) {
          for (const T count : counts)
            times.instants.push_back(is_missing(count) ? std::nullopt
                                                       : std::optional<Instant>(units->decode(count)));
        }
      },
      coordinate.values);
  return times;
}

std::optional<std::pair<Instant, Instant>> Times::span() const {
  std::optional<std::pair<Instant, Instant>> ends;
  for (const std::optional<Instant>& instant : instants) {
    if (instant)
      ends = ends ? std::pair(std::min(ends->first, *instant), std::max(ends->second, *instant))
                  : std::pair(*instant, *instant);
  }
  return ends;
}

bool Times::shares_calendar_with(const Times& other) const {
  const auto own = span();
  const auto theirs = other.span();
  return !own || !theirs ||
         agree_from(units.calendar, other.units.calendar, std::min(own->first, theirs->first));
}

bool are_same_points(const Coordinate& a, const Coordinate& b, Role role) {
  if (a.attribute("units") == b.attribute("units") && a.attribute("calendar") == b.attribute("calendar") &&
      are_same(a.values, b.values))
    return true;
  const std::optional<CommonScale> both = CommonScale::of(a, b, role);
  return both && std::ranges::equal(both->wanted, both->known,
                                    [&](long double x, long double y) { return both->meet(x, y); });
}

std::optional<std::vector<int64_t>> places_among(const Coordinate& wanted, const Coordinate& known,
                                                 Role role) {
  const std::optional<CommonScale> both = CommonScale::of(wanted, known, role);
  if (!both) return std::nullopt;
  std::vector<std::pair<long double, int64_t>> sorted;
  for (int64_t place = 0; place < std::ssize(both->known); ++place) {
    if (std::isfinite(both->known[place])) sorted.emplace_back(both->position(both->known[place]), place);
  }
  if (sorted.empty()) return std::nullopt;
  std::ranges::sort(sorted);
  const int64_t count = std::ssize(sorted);
  std::vector<int64_t> places;
  for (const long double point : both->wanted) {
    const int64_t above = std::ranges::lower_bound(sorted, both->position(point), {},
                                                   [](const auto& each) { return each.first; }) -
                          sorted.begin();
    const auto distance = [&](int64_t rank) {
      return both->distance(point, both->known[sorted[rank].second]);
    };
    const int64_t nearest = std::ranges::min(above % count, (above + count - 1) % count, {}, distance);
    const auto [position, place] = sorted[nearest];
    // A longitude may come again as 360, to close the circle.
    const auto is_twin = [&, at = position, own = place](int64_t rank) {
      return rank >= 0 && rank < count && sorted[rank].first == at &&
             both->known[sorted[rank].second] == both->known[own];
    };
    if (!both->meet(point, both->known[place]) || is_twin(nearest - 1) || is_twin(nearest + 1))
      return std::nullopt;
    places.push_back(place);
  }
  return places;
}

std::vector<double> numbers_of(const Column& column) {
  if (const auto* const integers = std::get_if<std::vector<int64_t>>(&column))
    return {integers->begin(), integers->end()};
  const auto* const reals = std::get_if<std::vector<double>>(&column);
  return reals != nullptr ? *reals : std::vector<double>();
}

}  // namespace rankwise::io
