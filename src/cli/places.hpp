// Coordinates that their names show to be degrees of latitude and longitude.
#pragma once

#include "src/core/base/array.hpp"

namespace rankwise::cli {

/// For points that were given no metric. Degrees of the two differ in length, and longitudes wrap around.
void refuse_places(const Array::Description& points);

/// Whether the names of two columns put the longitude first. None if they do not tell.
std::optional<bool> has_longitude_first(const Array::Description& points);

/// As "lat" and "Latitude" do.
bool name_the_same_degrees(const std::string& one, const std::string& other);

ArrayPointer with_columns_swapped(ArrayPointer points);

}  // namespace rankwise::cli
