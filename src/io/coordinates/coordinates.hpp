// Which points of two coordinates are the same place or time.
#pragma once

#include "src/core/base/array.hpp"
#include "src/io/coordinates/cf_time.hpp"

namespace rankwise::io {

enum class Role { none, time, latitude, longitude };

/// By its units, or else its standard name or its own.
Role role_of(const std::string& name, const Attributes& attributes);

/// A coordinate of times, decoded. One that is missing has no instant.
struct Times {
  TimeUnits units;
  std::vector<std::optional<Instant>> instants;

  /// None unless its units are known ones of time.
  static std::optional<Times> of(const Coordinate& coordinate);
  /// The earliest and the latest.
  std::optional<std::pair<Instant, Instant>> span() const;
  bool shares_calendar_with(const Times& other) const;
};

/// Numbers are the same if they are so as float32, longitudes modulo 360, and times to the second.
bool are_same_points(const Coordinate& a, const Coordinate& b, Role role);

/// For each point of `wanted`, the place of the same in `known`. None if that lacks one, or has it twice.
std::optional<std::vector<int64_t>> places_among(const Coordinate& wanted, const Coordinate& known,
                                                 Role role);

/// As float64. Empty for text.
std::vector<double> numbers_of(const Column& column);

}  // namespace rankwise::io
