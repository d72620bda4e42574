#include "src/core/base/box.hpp"

#include <cstring>
#include <functional>
#include <numeric>

namespace rankwise {
namespace {

void split_from(size_t axis, Box box, int64_t most, const Shape& chunk_shape, std::vector<Box>& parts) {
  if (volume(box) <= most) return parts.push_back(box);
  const Range along = box[axis];
  const int64_t step = std::max<int64_t>(1, most / (volume(box) / along.size()));
  const int64_t unit = !chunk_shape.empty() && chunk_shape[axis] <= step ? chunk_shape[axis] : 1;
  for (int64_t first = along.begin; first < along.end; first = box[axis].end) {
    box[axis] = {first, first + step >= along.end ? along.end : (first + step) / unit * unit};
    split_from(axis + 1, box, most, chunk_shape, parts);
  }
}

/// With a size that is known here, a copy is no call.
template <size_t Bytes>
void copy_spaced(std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step, int64_t count) {
  for (int64_t index = 0; index < count; ++index)
    std::memcpy(to + index * to_step, from + index * from_step, Bytes);
}

}  // namespace

Box whole(const Shape& shape) {
  Box box;
  for (const int64_t size : shape) box.push_back({0, size});
  return box;
}

Box box_at(std::span<const int64_t> start, std::span<const int64_t> count) {
  Box box(start.size());
  for (size_t axis = 0; axis < box.size(); ++axis) box[axis] = Range{0, count[axis]}.shifted(start[axis]);
  return box;
}

Shape start_of(const Box& box) {
  Shape start(box.size());
  std::ranges::transform(box, start.begin(), &Range::begin);
  return start;
}

Shape shape_of(const Box& box) {
  Shape shape(box.size());
  std::ranges::transform(box, shape.begin(), &Range::size);
  return shape;
}

int64_t volume(const Shape& shape) {
  return std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies());
}

Shape strides_of(const Shape& shape) {
  Shape strides(shape.size());
  std::exclusive_scan(shape.rbegin(), shape.rend(), strides.rbegin(), int64_t{1}, std::multiplies());
  return strides;
}

int64_t offset_in(const Box& box, const Box& part) {
  int64_t offset = 0;
  for (size_t axis = 0; axis < box.size(); ++axis)
    offset = offset * box[axis].size() + part[axis].begin - box[axis].begin;
  return offset;
}

Shape cell_at(const Box& box, int64_t offset) {
  Shape cell(box.size());
  for (size_t axis = box.size(); axis-- > 0; offset /= box[axis].size())
    cell[axis] = box[axis].begin + offset % box[axis].size();
  return cell;
}

std::vector<Box> split(const Box& box, int64_t most, const Shape& chunk_shape) {
  std::vector<Box> parts;
  if (volume(box) > 0) split_from(0, box, std::max<int64_t>(most, 1), chunk_shape, parts);
  return parts;
}

std::vector<Box> boxes_of(Range cells, const Shape& shape) {
  const Shape strides = strides_of(shape);
  std::vector<Box> boxes;
  for (; !cells.empty(); cells.begin += volume(boxes.back())) {
    const Shape cell = cell_at(whole(shape), cells.begin);
    Box& box = boxes.emplace_back(whole(shape));
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const int64_t steps = cells.begin % strides[axis] == 0 ? cells.size() / strides[axis] : 0;
      box[axis] = {cell[axis], std::min(shape[axis], cell[axis] + std::max<int64_t>(steps, 1))};
      if (steps > 0) break;
    }
  }
  return boxes;
}

Box tiles_touching(Box box, const Shape& tile) {
  for (size_t axis = 0; axis < box.size(); ++axis)
    box[axis] = {box[axis].begin / tile[axis], ceil_div(box[axis].end, tile[axis])};
  return box;
}

Box cells_of_tiles(Box tiles, const Shape& tile) {
  for (size_t axis = 0; axis < tiles.size(); ++axis)
    tiles[axis] = {tiles[axis].begin * tile[axis], tiles[axis].end * tile[axis]};
  return tiles;
}

int64_t cells_in_a_layer_of_chunks(const Box& box, const Shape& chunk_shape) {
  for (size_t axis = 0; axis < chunk_shape.size(); ++axis) {
    if (box[axis].size() > 1 && chunk_shape[axis] > 1)
      return std::min(chunk_shape[axis], box[axis].size()) * strides_of(shape_of(box))[axis];
  }
  return 1;
}

void copy_cells(const Strided<std::byte>& to, const Strided<const std::byte>& from, const Shape& shape,
                int64_t element_bytes) {
  size_t loops = shape.size();
  int64_t run = 1;
  while (loops > 0 && to.strides[loops - 1] == run && from.strides[loops - 1] == run) run *= shape[--loops];

  const auto copy = [&](const auto& self, size_t axis, int64_t target, int64_t origin) -> void {
    if (axis + 1 == loops && (run * element_bytes == 4 || run * element_bytes == 8)) {
      return (run * element_bytes == 4 ? copy_spaced<4>
                                       : copy_spaced<8>)(to.address + target * element_bytes,
                                                         to.strides[axis] * element_bytes,
                                                         from.address + origin * element_bytes,
                                                         from.strides[axis] * element_bytes, shape[axis]);
    }
    for (int64_t index = 0; index < (axis < loops ? shape[axis] : 1); ++index) {
      if (axis + 1 < loops) {
        self(self, axis + 1, target, origin);
      } else {
        std::memcpy(to.address + target * element_bytes, from.address + origin * element_bytes,
                    run * element_bytes);
      }
      if (axis == loops) return;
      target += to.strides[axis];
      origin += from.strides[axis];
    }
  };
  copy(copy, 0, 0, 0);
}

Box overlap(Box box, const Box& other) {
  for (size_t axis = 0; axis < box.size(); ++axis) box[axis] = box[axis].within(other[axis]);
  return box;
}

void copy_overlap(std::byte* to, const Box& to_box, const std::byte* from, const Box& from_box,
                  int64_t element_bytes) {
  const Box common = overlap(to_box, from_box);
  if (volume(common) == 0) return;
  copy_cells({to + offset_in(to_box, common) * element_bytes, strides_of(shape_of(to_box))},
             {from + offset_in(from_box, common) * element_bytes, strides_of(shape_of(from_box))},
             shape_of(common), element_bytes);
}

}  // namespace rankwise
