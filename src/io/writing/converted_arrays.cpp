#include "src/io/writing/converted_arrays.hpp"

#include <set>

#include "kernels/primitives/missing.hpp"
#include "src/io/datasets/dataset_array.hpp"

namespace rankwise::io {
namespace {

std::string flat_name(std::string name) {
  std::ranges::replace(name, '/', '_');
  return name.empty() || name == "." ? "values" : name;
}

/// Datasets and dimensions share one set of names.
class Names {
 public:
  std::string take(std::string name) {
    while (!taken_.insert(name).second) name += '_';
    return name;
  }

  /// For a dataset that is the coordinate of its only axis.
  void add_coordinate(const std::string& name, const Array::Description& array) {
    dimensions_.push_back({name, array.axes.front(), array.shape.front()});
  }

  /// Adds its coordinate to `layout` if it is new.
  std::string dimension(const Axis& axis, int64_t size, FileLayout& layout) {
    for (const Dimension& known : dimensions_) {
      if (!axis.name.empty() && known.axis.name == axis.name && known.size == size &&
          known.axis.has_coordinate_of(axis))
        return known.name;
    }
    const std::string name = take(axis.name.empty() ? fmt::format("{}{}", unnamed_axis, dimensions_.size())
                                                    : flat_name(axis.name));
    dimensions_.push_back({name, axis, size});
    if (axis.coordinate)
      layout.small.push_back({name, name, axis.coordinate->values, axis.coordinate->attributes});
    return dimensions_.back().name;
  }

 private:
  struct Dimension {
    std::string name;
    Axis axis;
    int64_t size = 0;
  };

  std::set<std::string> taken_;
  std::vector<Dimension> dimensions_;
};

std::vector<std::string> spelt_out(const KeyArray& keys, const std::vector<std::string>& texts) {
  std::vector<std::string> spelt;
  for (const int64_t code : read_values<int64_t>(*keys.array, whole(keys.array->description().shape), 1))
    spelt.push_back(is_missing(code) ? "" : texts[code]);
  return spelt;
}

}  // namespace

ArrayOutput convert_arrays(std::vector<KeyArray> arrays) {
  const auto is_coordinate = [](const KeyArray& each) {
    const Array::Description& array = each.array->description();
    return array.axes.size() == 1 && array.axes.front().name == array.name;
  };
  // The file needs a dimension before any dataset along it.
  std::stable_partition(arrays.begin(), arrays.end(), is_coordinate);
  Names names;
  std::vector<std::string> own_names;
  for (const KeyArray& each : arrays) {
    own_names.push_back(names.take(flat_name(each.array->description().name)));
    if (is_coordinate(each)) names.add_coordinate(own_names.back(), each.array->description());
  }

  ArrayOutput output;
  for (size_t index = 0; index < arrays.size(); ++index) {
    KeyArray& each = arrays[index];
    const Array::Description& array = each.array->description();
    std::vector<std::string> dimensions;
    for (size_t axis = 0; axis < array.axes.size(); ++axis)
      dimensions.push_back(names.dimension(array.axes[axis], array.shape[axis], output.layout));
    if (each.texts) {
      output.layout.small.push_back(
          {own_names[index], dimensions.front(), spelt_out(each, each.texts->all().strings())});
    } else if (const auto& coordinate = array.axes.empty() ? std::nullopt : array.axes.front().coordinate;
               is_coordinate(each) && coordinate) {
      output.layout.small.push_back(
          {own_names[index], own_names[index], coordinate->values, coordinate->attributes});
    } else {
      output.add(own_names[index], dimensions, std::move(each.array));
    }
  }
  return output;
}

}  // namespace rankwise::io
