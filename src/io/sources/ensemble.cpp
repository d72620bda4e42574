#include "src/io/sources/ensemble.hpp"

#include <numeric>

#include "src/io/arrays/array_views.hpp"
#include "src/io/coordinates/periods.hpp"

namespace rankwise::io {
namespace {

/// With the seconds of the day if a date has several steps. Members may count in different calendars.
std::vector<std::pair<Date, int64_t>> dates_of(const Times& times) {
  std::vector<std::pair<Date, int64_t>> dates;
  for (const std::optional<Instant>& instant : times.instants) {
    const Instant second =
        floor_div(instant.value_or(0) + nanoseconds_per_second / 2, nanoseconds_per_second);
    dates.emplace_back(date_at(times.units.calendar, second * nanoseconds_per_second),
                       static_cast<int64_t>(second - 86'400 * floor_div(second, 86'400)));
  }
  if (std::ranges::adjacent_find(dates, {}, &std::pair<Date, int64_t>::first) == dates.end()) {
    for (auto& date : dates) date.second = 0;
  }
  return dates;
}

/// Calendars put the middle of a month on different days.
bool have_same_dates(const Times& a, const Times& b) {
  std::array dates{dates_of(a), dates_of(b)};
  if (dates[0] == dates[1] || a.units.calendar == b.units.calendar) return dates[0] == dates[1];
  for (auto& each : dates) {
    for (auto& [date, second] : each) date.day = second = 0;
  }
  return dates[0] == dates[1] && std::ranges::adjacent_find(dates[0]) == dates[0].end();
}

bool correspond(const std::string& name, const Coordinate& a, const Coordinate& b) {
  const std::optional<Times> first = Times::of(a);
  const std::optional<Times> second = Times::of(b);
  if (first && second) return have_same_dates(*first, *second);
  const Role role = role_of(name, a.attributes);
  return (role != Role::none || a.attribute("units") == b.attribute("units")) && are_same_points(a, b, role);
}

void require_same_points(const Array::Description& first, const Array::Description& other) {
  const auto differ = [&](const std::string& name, bool is_time) {
    return bad_input(
        "{} and {} differ in the coordinate {}; {}give --pair position to stack them as they are stored",
        first.label, other.label, name, is_time ? "choose the dates that all have with --time, or " : "");
  };
  for (size_t index = 0; index < std::min(first.axes.size(), other.axes.size()); ++index) {
    const Axis& axis = first.axes[index];
    const std::optional<Coordinate>& theirs = other.axes[index].coordinate;
    if (axis.coordinate && theirs ? !correspond(axis.name, *axis.coordinate, *theirs)
                                  : axis.coordinate || theirs)
      throw differ(axis.name, axis.is_time);
  }
  const std::optional<int64_t> time = axis_of_dates(first);
  for (const AuxiliaryCoordinate& own : first.auxiliaries) {
    const auto theirs = std::ranges::find(other.auxiliaries, own.name, &AuxiliaryCoordinate::name);
    if (theirs == other.auxiliaries.end() || volume(own.shape) == 1 ||
        (time && std::ranges::count(own.axes, first.axes[*time].name) > 0))
      continue;
    if (!correspond(own.name, {own.read(), own.attributes}, {theirs->read(), theirs->attributes}))
      throw differ(own.name, false);
  }
}

/// With the new axis.
ArrayPointer as_member(ArrayPointer array) {
  const Shape shape = array->description().shape;
  std::vector<int64_t> axes(shape.size());
  std::iota(axes.begin(), axes.end(), 1);
  array = shape.empty() ? flattened(std::move(array))
                        : broadcast(std::move(array), with_axis<int64_t>(shape, 0, 1), axes);
  Array::Description description = array->description();
  description.row_axis = 0;
  description.column_names.clear();
  return redescribed(std::move(array), std::move(description));
}

}  // namespace

ArrayPointer ensemble_array(const Source& source, const OpenFile& open, const ReadOptions& options) {
  const auto open_period = [open, period = options.period](int64_t file) {
    ArrayPointer array = open(file);
    return period && axis_of_dates(array->description()) ? within_period(std::move(array), *period)
                                                         : std::move(array);
  };
  const std::vector<Source> files = source.files();
  const Array::Description first = open_period(0)->description();
  std::vector<AuxiliaryCoordinate> auxiliaries = first.auxiliaries;
  std::vector<std::string> names{files.front().path};
  for (int64_t file = 1; file < std::ssize(files); ++file) {
    names.push_back(files[file].path);
    const Array::Description other = open_period(file)->description();
    if (!options.pairs_by_position) require_same_points(first, other);
    std::erase_if(auxiliaries, [&](const AuxiliaryCoordinate& own) {
      const auto theirs = std::ranges::find(other.auxiliaries, own.name, &AuxiliaryCoordinate::name);
      return volume(own.shape) == 1 &&
             (theirs == other.auxiliaries.end() || !are_same(own.read(), theirs->read()));
    });
  }
  ArrayPointer stacked = joined_array(source.path, std::ssize(files),
                                      [open_period](int64_t file) { return as_member(open_period(file)); });
  Array::Description description = stacked->description();
  description.axes.front() = {"file", 0, Coordinate{std::move(names), {}}};
  description.auxiliaries = std::move(auxiliaries);
  return redescribed(std::move(stacked), std::move(description));
}

}  // namespace rankwise::io
