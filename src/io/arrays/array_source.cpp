#include "src/io/arrays/array_source.hpp"

namespace rankwise::io {

Names names_of(const Array::Description& array, int64_t row_axis) {
  return {.input = array.label,
          .row = [&array, row_axis](int64_t row) { return array.axes[row_axis].number(row); }};
}

ArraySource::ArraySource(Array& array, int threads, std::optional<int64_t> row_axis)
    : array_(array), threads_(threads), row_axis_(row_axis.value_or(0)) {
  names = names_of(array.description(), row_axis_);
  if (row_axis || !array.description().column_names.empty())
    names.column = std::bind_front(name_column, std::cref(array.description()), row_axis_);
}

ArraySource::Layout ArraySource::layout() const {
  const Array::Description& array = array_.description();
  return {array.type,    array.shape, array.chunk_shape,           missing_of(array.type, array.marker),
          array.packing, row_axis_,   array.axes[row_axis_].first, names};
}

void ArraySource::read(Indices start, Indices count, void* to) {
  array_.read(box_at(start, count), static_cast<std::byte*>(to), threads_);
}

}  // namespace rankwise::io
