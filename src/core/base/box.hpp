// Rectangular parts of arrays with any number of axes. In memory a box is dense, in C order.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "kernels/primitives/strided_copy.hpp"
#include "kernels/runtime/range.hpp"

namespace rankwise {

using Shape = std::vector<int64_t>;
using Box = std::vector<Range>;

Box whole(const Shape& shape);
Box box_at(std::span<const int64_t> start, std::span<const int64_t> count);
Shape start_of(const Box& box);
Shape shape_of(const Box& box);
int64_t volume(const Shape& shape);
inline int64_t volume(const Box& box) { return volume(shape_of(box)); }
/// The elements from one index to the next along each axis.
Shape strides_of(const Shape& shape);

/// Where the first cell of `part` lies in the memory of `box`, in elements.
int64_t offset_in(const Box& box, const Box& part);
/// The indices of the cell that lies `offset` elements into the memory of `box`.
Shape cell_at(const Box& box, int64_t offset);

/// Parts of at most `most` cells that follow one another in the memory of `box`. Where they are long enough
/// for it, they end at multiples of `chunk_shape`, which has a size for each axis or is empty.
std::vector<Box> split(const Box& box, int64_t most, const Shape& chunk_shape = {});
/// The boxes that make up a range of an array's memory, in order.
std::vector<Box> boxes_of(Range cells, const Shape& shape);

/// The tiles of shape `tile` that have cells of `box`, and the cells of some tiles.
Box tiles_touching(Box box, const Shape& tile);
Box cells_of_tiles(Box tiles, const Shape& tile);

/// Parts of `box` that are smaller than this cut through chunks, which are then inflated once for each.
int64_t cells_in_a_layer_of_chunks(const Box& box, const Shape& chunk_shape);

void copy_cells(const Strided<std::byte>& to, const Strided<const std::byte>& from, const Shape& shape,
                int64_t element_bytes);
/// Copies the cells that two boxes have in common.
void copy_overlap(std::byte* to, const Box& to_box, const std::byte* from, const Box& from_box,
                  int64_t element_bytes);
Box overlap(Box box, const Box& other);

template <class T>
std::vector<T> with_axis(std::vector<T> axes, int64_t axis, T value) {
  axes.insert(axes.begin() + axis, std::move(value));
  return axes;
}

template <class T>
std::vector<T> without_axis(std::vector<T> axes, int64_t axis) {
  axes.erase(axes.begin() + axis);
  return axes;
}

}  // namespace rankwise
