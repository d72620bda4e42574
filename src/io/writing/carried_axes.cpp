#include "src/io/writing/carried_axes.hpp"

namespace rankwise::io {
namespace {

/// As far as `input` has been cut from its file, and under the names of a result. None if it has the axis
/// `spent`.
std::optional<AuxiliaryCoordinate> carried(AuxiliaryCoordinate auxiliary, const Array::Description& input,
                                           int64_t spent,
                                           const std::vector<std::pair<std::string, int64_t>>& dimensions) {
  Box part;
  for (std::string& name : auxiliary.axes) {
    const int64_t axis = std::ranges::find(input.axes, name, &Axis::name) - input.axes.begin();
    if (axis == spent || axis == std::ssize(input.axes)) return std::nullopt;
    part.push_back(Range{0, input.shape[axis]}.shifted(input.axes[axis].first));
    name = dimensions[axis].first;
  }
  auxiliary.read = [read = auxiliary.read, all = whole(auxiliary.shape), part] {
    return std::visit(
        [&]<class T>(const std::vector<T>& values) -> Column {
          if (volume(part) == volume(all)) return values;
          std::vector<T> some;
          for (int64_t offset = 0; offset < volume(part); ++offset) {
            Box cell;
            for (const int64_t index : cell_at(part, offset)) cell.push_back({index, index + 1});
            some.push_back(values[offset_in(all, cell)]);
          }
          return some;
        },
        read());
  };
  auxiliary.shape = shape_of(part);
  // CDO would take a scalar height for the axis of levels, and have none left for groups or percents.
  if (part.empty())
    std::erase_if(auxiliary.attributes,
                  [](const auto& each) { return each.first == "axis" || each.first == "positive"; });
  return auxiliary;
}

}  // namespace

std::vector<std::pair<std::string, int64_t>> carry_axes(const Array::Description& input, FileLayout& layout,
                                                        std::vector<std::string> taken, int64_t spent) {
  const auto take = [&](std::string name) {
    std::ranges::replace(name, '/', '_');
    while (std::ranges::count(taken, name) > 0) name += '_';
    return taken.emplace_back(std::move(name));
  };
  int64_t axes_in_space = 0;
  std::vector<std::pair<std::string, int64_t>> dimensions;
  for (size_t index = 0; index < input.axes.size(); ++index) {
    const Axis& axis = input.axes[index];
    const std::string name =
        take(axis.name.empty() || axis.name == "." ? fmt::format("axis_{}", index) : axis.name);
    if (std::cmp_not_equal(index, spent) && !axis.is_time) ++axes_in_space;
    dimensions.emplace_back(name, input.shape[index]);
    if (axis.coordinate && std::cmp_not_equal(index, spent))
      layout.small.push_back({name, name, axis.coordinate->values, axis.coordinate->attributes});
  }
  for (const AuxiliaryCoordinate& auxiliary : input.auxiliaries) {
    if (auto own = carried(auxiliary, input, spent, dimensions))
      layout.auxiliaries.emplace_back(std::move(*own)).name = take(auxiliary.name);
  }
  if (input.grid_mapping && axes_in_space >= 2)
    layout.grid_mapping.emplace(*input.grid_mapping).name = take(input.grid_mapping->name);
  return dimensions;
}

}  // namespace rankwise::io
