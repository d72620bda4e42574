#include "src/io/sources/joined_rows.hpp"

#include <numeric>

#include "kernels/primitives/missing.hpp"
#include "kernels/runtime/error.hpp"
#include "src/io/coordinates/periods.hpp"

namespace rankwise::io {
namespace {

bool count_alike(const Coordinate& a, const Coordinate& b) {
  return a.attribute("units") == b.attribute("units") && a.attribute("calendar") == b.attribute("calendar");
}

/// Units that cannot be decoded, such as months, still order the files that share them.
std::vector<Times> times_of(const std::vector<FileRows>& files) {
  std::vector<Times> all;
  const Coordinate first = files.front().axis.coordinate.value_or(Coordinate{});
  const bool can_decode = Times::of(first).has_value();
  for (const FileRows& file : files) {
    Coordinate own = file.axis.coordinate.value_or(Coordinate{});
    const std::string stated = fmt::format("'{}'", own.attribute("units"));
    if (!can_decode && count_alike(own, first)) own.attributes = {{"units", "days since 2000-01-01"}};
    std::optional<Times> times = Times::of(own);
    if (!times) {
      throw bad_input("{} counts time in '{}' and {} in {}, which cannot be compared; {}",
                      files.front().label, first.attribute("units"), file.label, stated, join_remedy);
    }
    if (!all.empty() && !times->shares_calendar_with(all.front())) {
      const auto name = [](const Coordinate& each) {
        return each.attribute("calendar").empty() ? "standard" : each.attribute("calendar");
      };
      throw bad_input("{} and {} differ in their calendars, {} and {}; {}", files.front().label, file.label,
                      name(first), name(own), join_remedy);
    }
    all.push_back(std::move(*times));
  }
  return all;
}

std::optional<Coordinate> recounted(std::vector<Coordinate> parts) {
  std::vector<Times> all;
  for (const Coordinate& part : parts) {
    std::optional<Times> times = Times::of(part);
    if (!times || (!all.empty() && !times->shares_calendar_with(all.front()))) return std::nullopt;
    all.push_back(std::move(*times));
  }
  TimeUnits units = all.front().units;
  const TimeUnits& finest =
      std::ranges::min_element(all, {}, [](const Times& each) { return each.units.step; })->units;
  units.step = finest.step;
  units.step_name = finest.step_name;
  std::vector<double> reals;
  std::vector<int64_t> integers;
  for (size_t part = 0; part < parts.size(); ++part) {
    for (const std::optional<Instant>& instant : all[part].instants) {
      reals.push_back(instant ? units.encode(*instant) : missing_value<double>());
      if (instant && std::holds_alternative<std::vector<int64_t>>(parts[part].values) &&
          (*instant - units.origin) % units.step == 0 && std::fabs(reals.back()) < 0x1p63)
        integers.push_back(static_cast<int64_t>((*instant - units.origin) / units.step));
    }
  }
  Coordinate whole{integers.size() == reals.size() ? Column(std::move(integers)) : Column(std::move(reals)),
                   std::move(parts.front().attributes)};
  whole.attributes["units"] = units.text();
  return whole;
}

}  // namespace

std::vector<int64_t> order_of_files(const std::vector<FileRows>& files, const Period& period) {
  std::vector<int64_t> order(files.size());
  std::iota(order.begin(), order.end(), 0);
  const FileRows& first = files.front();
  if (!first.axis.coordinate || files.size() < 2) return order;
  if (!are_time_units(first.axis.coordinate->attribute("units"))) {
    if (!std::ranges::all_of(files,
                             [&](const FileRows& file) { return file.axis.has_coordinate_of(first.axis); }))
      return order;
    throw bad_input(
        "{} and {} have no time axis, and would be joined along {}, whose values each file repeats; {}",
        first.label, files[1].label, first.axis.name, join_remedy);
  }
  std::vector<Times> times = times_of(files);
  const bool is_decoded = Times::of(*first.axis.coordinate).has_value();
  // A file that has steps in the period goes by those, so that all of them follow one another.
  std::vector<std::optional<std::pair<Instant, Instant>>> spans;
  std::vector<std::optional<std::pair<Instant, Instant>>> used;
  for (Times& own : times) {
    spans.push_back(own.span());
    if (is_decoded && (period.first || period.last))
      std::erase_if(own.instants, [&](const auto& instant) {
        return !instant || !period.contains(date_at(own.units.calendar, *instant));
      });
    if (used.emplace_back(own.span())) spans.back() = used.back();
  }
  std::stable_sort(order.begin(), order.end(), [&](int64_t a, int64_t b) { return spans[a] < spans[b]; });
  for (size_t place = 1; place < order.size(); ++place) {
    const auto& earlier = used[order[place - 1]];
    const auto& later = used[order[place]];
    if (!earlier || !later || earlier->second < later->first) continue;
    throw bad_input("{} and {} overlap in time{}; if they are an ensemble, give --across files, or else {}",
                    files[order[place - 1]].label, files[order[place]].label,
                    is_decoded ? ", from " + describe(times[order[place]].units.calendar, later->first) : "",
                    join_remedy);
  }
  return order;
}

std::optional<Coordinate> joined_coordinate(const std::vector<FileRows>& files,
                                            const std::vector<int64_t>& order) {
  std::vector<Coordinate> parts;
  for (const int64_t file : order) {
    const std::optional<Coordinate>& own = files[file].axis.coordinate;
    if (!own) return std::nullopt;
    parts.push_back(*own);
  }
  const auto is_alike = [&](const Coordinate& part) {
    return count_alike(part, parts.front()) && part.values.index() == parts.front().values.index();
  };
  if (!std::ranges::all_of(parts, is_alike)) return recounted(std::move(parts));
  Coordinate whole = std::move(parts.front());
  std::visit(
      [&]<class Values>(Values& values) {
        for (const Coordinate& part : std::span(parts).subspan(1)) {
          const auto& more = std::get<Values>(part.values);
          values.insert(values.end(), more.begin(), more.end());
        }
      },
      whole.values);
  return whole;
}

}  // namespace rankwise::io
