#include "src/io/arrays/array_source.hpp"

namespace rankwise::io {

Names names_of(const Array::Description& array, int64_t row_axis) {
  return {.input = array.label,
          .row = [&array, row_axis](int64_t row) { return array.axes[row_axis].number(row); }};
}

ArraySource::ArraySource(Array& array, const ReadTeam& team, std::optional<int64_t> row_axis)
    : array_(array),
      threads_(team.threads),
      rank_(team.world != nullptr ? team.world->rank() : 0),
      row_axis_(row_axis.value_or(0)) {
  names = names_of(array.description(), row_axis_);
  if (row_axis || !array.description().column_names.empty())
    names.column = std::bind_front(name_column, std::cref(array.description()), row_axis_);
}

ArraySource::Layout ArraySource::layout() const {
  const Array::Description& array = array_.description();
  Layout layout{array.type,    array.shape, array.chunk_shape,           missing_of(array.type, array.marker),
                array.packing, row_axis_,   array.axes[row_axis_].first, names};
  if (row_axis_ == 0 && !array.shards.empty())
    layout.own_rows = {array.shards[rank_].begin, array.shards[rank_].end};
  return layout;
}

void ArraySource::read(Indices start, Indices count, void* to) {
  array_.read(box_at(start, count), static_cast<std::byte*>(to), threads_);
}

}  // namespace rankwise::io
