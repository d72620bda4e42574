#include "src/cli/places.hpp"

#include <utility>

#include "kernels/runtime/error.hpp"
#include "src/io/arrays/array_views.hpp"

namespace rankwise::cli {
namespace {

enum class Degrees { none, north, east };

Degrees degrees_in(const std::string& name) {
  std::string spaced = " ";
  for (unsigned char last = ' '; const unsigned char letter : name + ' ') {
    if (std::islower(std::exchange(last, letter)) != 0 && std::isupper(letter) != 0) spaced += ' ';
    spaced += std::isalpha(letter) != 0 ? static_cast<char>(std::tolower(letter)) : ' ';
  }
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return spaced.find(word) != std::string::npos; });
  };
  return has({" lat ", "latitude"})                       ? Degrees::north
         : has({" lon ", " lng ", " long ", "longitude"}) ? Degrees::east
                                                          : Degrees::none;
}

/// Of a table's columns, or from the coordinate along them.
std::vector<std::string> coordinate_names(const Array::Description& points) {
  if (points.origin) return points.origin->names;
  const std::optional<Coordinate>& along = points.axes.back().coordinate;
  const auto* const texts = along ? std::get_if<std::vector<std::string>>(&along->values) : nullptr;
  return texts != nullptr ? *texts : std::vector<std::string>();
}

std::pair<Degrees, Degrees> degrees_of(const Array::Description& points) {
  const std::vector<std::string> names = coordinate_names(points);
  return names.size() == 2 ? std::pair(degrees_in(names[0]), degrees_in(names[1]))
                           : std::pair(Degrees::none, Degrees::none);
}

}  // namespace

void refuse_places(const Array::Description& points) {
  const auto [first, second] = degrees_of(points);
  if (first == Degrees::none || second == Degrees::none || first == second) return;
  const std::vector<std::string> names = coordinate_names(points);
  throw bad_input(
      "{}: {} and {} are degrees, in which the nearest place need not be the nearest on the globe; give "
      "--metric "
      "haversine, or --metric euclidean to take them as they are",
      points.label, names[0], names[1]);
}

std::optional<bool> has_longitude_first(const Array::Description& points) {
  const auto [first, second] = degrees_of(points);
  return first == second ? std::nullopt : std::optional(first == Degrees::east || second == Degrees::north);
}

bool name_the_same_degrees(const std::string& one, const std::string& other) {
  return degrees_in(one) != Degrees::none && degrees_in(one) == degrees_in(other);
}

ArrayPointer with_columns_swapped(ArrayPointer points) {
  Array::Description description = points->description();
  std::ranges::reverse(description.column_names);
  return io::redescribed(io::taken(std::move(points), 1, {1, 0}), std::move(description));
}

}  // namespace rankwise::cli
