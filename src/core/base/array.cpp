#include "src/core/base/array.hpp"

#include <fmt/ranges.h>

namespace rankwise {

std::string name_column(const Array::Description& array, int64_t axis, int64_t offset) {
  if (array.names.column) return array.names.column(offset);
  if (!array.column_names.empty() && axis == 0) return array.column_names[offset];
  if (array.shape.size() == 1) return array.name;
  Box box = whole(array.shape);
  for (size_t index = 0; index < box.size(); ++index)
    box[index] = box[index].shifted(array.axes[index].first);
  const Shape cell = cell_at(without_axis(box, axis), offset);
  if (cell.size() > 1) return fmt::format("[{}]", fmt::join(cell, " "));
  const std::optional<Coordinate>& coordinate = array.axes[1 - axis].coordinate;
  const auto* const names = coordinate ? std::get_if<std::vector<std::string>>(&coordinate->values) : nullptr;
  return names != nullptr ? (*names)[offset] : std::to_string(cell.front());
}

std::optional<int64_t> missing_of(ElementType type, std::optional<uint64_t> marker) {
  if (!marker) return std::nullopt;
  const int64_t unused_bits = type.kind == ElementType::Kind::signed_integer ? 64 - 8 * type.bytes : 0;
  return static_cast<int64_t>(*marker << unused_bits) >> unused_bits;
}

std::optional<uint64_t> marker_of(ElementType type, std::optional<int64_t> missing) {
  if (!missing) return std::nullopt;
  return static_cast<uint64_t>(*missing) & (~uint64_t{0} >> (64 - 8 * type.bytes));
}

}  // namespace rankwise
