#include "src/io/coordinates/curved_grids.hpp"

#include <cmath>
#include <map>

#include "kernels/runtime/error.hpp"
#include "src/io/arrays/array_views.hpp"
#include "src/io/arrays/memory_array.hpp"
#include "src/io/coordinates/coordinates.hpp"

namespace rankwise::io {
namespace {

/// The latitude and longitude of each cell along some axes of an array, in C order.
struct Places {
  Coordinate latitudes;
  Coordinate longitudes;

  static std::optional<Places> of(const Array::Description& array, const std::vector<int64_t>& axes) {
    const auto latitudes = spread(array, axes, Role::latitude);
    const auto longitudes = latitudes ? spread(array, axes, Role::longitude) : std::nullopt;
    return latitudes && longitudes ? std::optional(Places{{*latitudes, {}}, {*longitudes, {}}})
                                   : std::nullopt;
  }

  bool equal(const Places& other) const {
    return are_same_points(latitudes, other.latitudes, Role::latitude) &&
           are_same_points(longitudes, other.longitudes, Role::longitude);
  }

  /// Equal for the same place as float32, on whichever side of 0 its longitude is written.
  std::pair<float, float> rounded(int64_t cell) const {
    const double longitude = std::get<std::vector<double>>(longitudes.values)[cell];
    const auto degrees = [](double angle) {
      return std::fabs(angle) <= 720 ? static_cast<float>(angle) : 999.0F;
    };
    return {degrees(std::get<std::vector<double>>(latitudes.values)[cell]),
            degrees(longitude < 0 ? longitude + 360 : longitude)};
  }

 private:
  static std::optional<std::vector<double>> spread(const Array::Description& array,
                                                   const std::vector<int64_t>& axes, Role role) {
    for (const AuxiliaryCoordinate& auxiliary : array.auxiliaries) {
      if (role_of(auxiliary.name, auxiliary.attributes) != role || auxiliary.axes.empty()) continue;
      Shape shape;
      Shape strides;
      int64_t covered = 1;
      for (const int64_t axis : axes) {
        const size_t own = std::ranges::find(auxiliary.axes, array.axes[axis].name) - auxiliary.axes.begin();
        shape.push_back(array.shape[axis]);
        strides.push_back(own < auxiliary.axes.size() ? strides_of(auxiliary.shape)[own] : 0);
        covered *= strides.back() > 0 ? shape.back() : 1;
      }
      const std::vector<double> stored =
          covered == volume(auxiliary.shape) ? numbers_of(auxiliary.read()) : std::vector<double>();
      if (stored.empty()) continue;
      std::vector<double> all(volume(shape));
      copy_cells({reinterpret_cast<std::byte*>(all.data()), strides_of(shape)},
                 {reinterpret_cast<const std::byte*>(stored.data()), strides}, shape, sizeof(double));
      return all;
    }
    return std::nullopt;
  }
};

bool has_auxiliary_along(const Array::Description& array, int64_t axis) {
  return std::ranges::any_of(array.auxiliaries, [&](const AuxiliaryCoordinate& auxiliary) {
    const Role role = role_of(auxiliary.name, auxiliary.attributes);
    return (role == Role::latitude || role == Role::longitude) &&
           std::ranges::count(auxiliary.axes, array.axes[axis].name) > 0;
  });
}

/// `wanted` and `known` run over the last axes of the result and of `key`. Null if a place is absent, or has
/// two keys.
template <class Storage>
ArrayPointer gathered(Array& key, const Places& known, const Places& wanted,
                      const Array::Description& result) {
  const std::vector<Storage> stored = read_values<Storage>(key, whole(key.description().shape), 1);
  const int64_t cells = length(known.latitudes.values);
  const int64_t layers = std::ssize(stored) / cells;
  std::map<std::pair<float, float>, int64_t> cell_of_place;
  for (int64_t cell = 0; cell < cells; ++cell) {
    int64_t& first = cell_of_place.emplace(known.rounded(cell), cell).first->second;
    for (int64_t layer = 0; layer < layers && first != no_index; ++layer) {
      if (stored[layer * cells + first] != stored[layer * cells + cell]) first = no_index;
    }
  }
  auto array = std::make_unique<MemoryArray<Storage>>(result);
  const int64_t places = length(wanted.latitudes.values);
  for (int64_t place = 0; place < places; ++place) {
    const auto found = cell_of_place.find(wanted.rounded(place));
    if (found == cell_of_place.end() || found->second == no_index) return nullptr;
    for (int64_t layer = 0; layer < layers; ++layer)
      array->values()[layer * places + place] = stored[layer * cells + found->second];
  }
  return array;
}

}  // namespace

ArrayPointer on_curved_grid_of(const Array::Description& values, ArrayPointer key,
                               const std::vector<int64_t>& axes) {
  const Array::Description& own = key->description();
  std::vector<int64_t> own_axes;
  std::vector<int64_t> their_axes;
  Array::Description result = own;
  for (int64_t axis = 0; axis < std::ssize(axes); ++axis) {
    if (!has_auxiliary_along(own, axis)) continue;
    own_axes.push_back(axis);
    their_axes.push_back(axes[axis]);
    result.shape[axis] = values.shape[axes[axis]];
    result.axes[axis] = values.axes[axes[axis]];
  }
  const std::optional<Places> wanted = own_axes.empty() ? std::nullopt : Places::of(values, their_axes);
  const std::optional<Places> known = wanted ? Places::of(own, own_axes) : std::nullopt;
  if (!wanted || !known) return key;
  if (result.shape == own.shape && known->equal(*wanted))
    return redescribed(std::move(key), std::move(result));
  result.chunk_shape.clear();
  ArrayPointer placed;
  if (own_axes.front() + std::ssize(own_axes) == std::ssize(axes)) {
    StorageTypes::visit(own.key_format().storage_type(), [&]<class Storage>(Storage) {
      placed = gathered<Storage>(*key, *known, *wanted, result);
    });
  }
  if (placed) return placed;
  throw bad_input(
      "{} does not have each latitude and longitude of {} once; bring both to the same grid{}", own.label,
      values.label,
      result.shape == own.shape ? ", or give --pair position to pair them as they are stored" : "");
}

}  // namespace rankwise::io
