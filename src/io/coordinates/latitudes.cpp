#include "src/io/coordinates/latitudes.hpp"

#include <numbers>

#include "kernels/runtime/error.hpp"
#include "src/io/arrays/memory_array.hpp"
#include "src/io/coordinates/coordinates.hpp"

namespace rankwise::io {
namespace {

struct Latitudes {
  std::vector<int64_t> axes;
  std::function<Column()> read = {};
};

Latitudes find_latitudes(const Array::Description& array) {
  for (int64_t index = 0; index < std::ssize(array.axes); ++index) {
    const std::optional<Coordinate>& coordinate = array.axes[index].coordinate;
    // On a rotated grid, the area of a cell goes with the grid's own latitude.
    if (coordinate && (role_of(array.axes[index].name, coordinate->attributes) == Role::latitude ||
                       coordinate->attribute("standard_name") == "grid_latitude"))
      return {{index}, [values = coordinate->values] { return values; }};
  }
  for (const AuxiliaryCoordinate& auxiliary : array.auxiliaries) {
    if (role_of(auxiliary.name, auxiliary.attributes) != Role::latitude) continue;
    Latitudes found{{}, auxiliary.read};
    for (const std::string& name : auxiliary.axes)
      found.axes.push_back(std::ranges::find(array.axes, name, &Axis::name) - array.axes.begin());
    return found;
  }
  return {};
}

}  // namespace

std::vector<int64_t> axes_of_latitude(const Array::Description& array) { return find_latitudes(array).axes; }

ArrayPointer cosines_of_latitude(const Array::Description& array) {
  constexpr double pole = 90;
  const Latitudes latitudes = find_latitudes(array);
  const std::vector<double> degrees =
      latitudes.axes.empty() ? std::vector<double>() : numbers_of(latitudes.read());
  Array::Description description{"the cosine of the latitude", "coslat", {}, type_of<double>};
  for (const int64_t axis : latitudes.axes) {
    description.shape.push_back(array.shape[axis]);
    description.axes.push_back({array.axes[axis].name});
  }
  if (degrees.empty() || std::ssize(degrees) != volume(description.shape))
    throw bad_input("--weights coslat needs a coordinate of latitudes in degrees, and {} has none",
                    array.label);
  auto cosines = std::make_unique<MemoryArray<double>>(std::move(description));
  std::ranges::transform(degrees, cosines->values(), [&](double latitude) {
    // A sum of steps may pass the pole by a little.
    if (std::fabs(latitude) > pole + 1e-3)
      throw bad_input("{} has the latitude {}, which lies beyond the pole", array.label, latitude);
    return std::cos(std::clamp(latitude, -pole, pole) * (std::numbers::pi / 180));
  });
  return cosines;
}

}  // namespace rankwise::io
