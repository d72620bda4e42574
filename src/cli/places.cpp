#include "src/cli/places.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "kernels/runtime/error.hpp"
#include "src/io/arrays/array_views.hpp"

namespace rankwise::cli {
namespace {

enum class Degrees { none, north, east };

Degrees degrees_in(const std::string& name) {
  std::string spaced = ' ' + boost::to_lower_copy(name) + ' ';
  std::ranges::replace_if(
      spaced, [](unsigned char letter) { return std::isalpha(letter) == 0; }, ' ');
  const auto has = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words,
                               [&](std::string_view word) { return spaced.find(word) != std::string::npos; });
  };
  return has({" lat ", "latitude "})                       ? Degrees::north
         : has({" lon ", " lng ", " long ", "longitude "}) ? Degrees::east
                                                           : Degrees::none;
}

std::pair<Degrees, Degrees> degrees_of(const Array::Description& points) {
  if (!points.origin || points.origin->names.size() != 2) return {Degrees::none, Degrees::none};
  return {degrees_in(points.origin->names[0]), degrees_in(points.origin->names[1])};
}

}  // namespace

void refuse_places(const Array::Description& points) {
  const auto [first, second] = degrees_of(points);
  if (first == Degrees::none || second == Degrees::none || first == second) return;
  const std::vector<std::string>& names = points.origin.value().names;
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

ArrayPointer with_columns_swapped(ArrayPointer points) {
  Array::Description description = points->description();
  std::ranges::reverse(description.column_names);
  return io::redescribed(io::taken(std::move(points), 1, {1, 0}), std::move(description));
}

}  // namespace rankwise::cli
