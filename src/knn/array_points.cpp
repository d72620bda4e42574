#include "src/knn/array_points.hpp"

namespace rankwise::knn {

Block ArrayPoints::fetch_stored(Range rows) {
  const ElementType type = array_.description().type;
  const int64_t columns = space_.columns;
  return {{rows.empty() ? nullptr : window_.show({rows.shifted(first_), {0, columns}}),
           rows.size() * columns * type.bytes},
          type,
          rows.size(),
          columns};
}

Block ArrayPoints::fetch(Range rows) {
  if (!space_.maps(array_.description())) return fetch_stored(rows);
  if (rows.size() > mapped_.block().rows() || mapped_.block().columns() == 0) {
    mapped_ = {};
    mapped_ = {context_.device, space_.searched_type(array_.description()), rows.size(), space_.width()};
  }
  const Block to = mapped_.block().slice({0, rows.size()});
  if (rows.empty() || rows == held_) return to;
  const Block from = fetch_stored(rows);
  if (space_.is_globe()) {
    map_to_globe(context_.stream(), Points::of(from), to);
  } else if (space_.axes.empty()) {
    widen_halves(context_.stream(), from, to);
  } else {
    map_axes(context_.stream(), Points::of(from), axes_, space_.has_floats || from.type() == type_of<float>,
             to);
  }
  held_ = rows;
  return to;
}

Refusal ArrayPoints::describe_flaw(int64_t row, double largest) {
  const Block point = space_.is_globe() ? fetch_stored({row, row + 1}) : fetch({row, row + 1});
  const std::vector<std::byte> bytes = context_.stream().download(point.bytes());
  const Points coordinates{bytes.data(), point.type(), 1, point.columns()};
  int64_t axis = 0;
  while (axis + 1 < point.columns() && std::fabs(coordinates(0, axis)) <= (space_.is_globe() ? 90 : largest))
    ++axis;
  const double value = coordinates(0, axis);
  const std::string flaw =
      std::isnan(value)   ? "is missing; fill it in, or leave out the row or the column"
      : std::isinf(value) ? "is infinite; correct it, or leave out the row or the column"
      : space_.is_globe()
          ? fmt::format(
                "is {}, which is no latitude; if latitude and longitude are swapped, select them in that "
                "order, or name them lat and lon",
                value)
          : fmt::format("is {}{}, and past {:.2g} a distance can overflow; correct it or scale the data",
                        value, space_.is_scaled ? " once scaled" : "", largest);
  const Array::Description& array = array_.description();
  const int64_t column = space_.column_of(axis);
  const std::string place =
      array.names.column ? "column " + array.names.column(column) : fmt::format("coordinate {}", column);
  return bad_input("{}, row {}: {} {}", array.label, array.row_number(first_ + row), place, flaw);
}

}  // namespace rankwise::knn
